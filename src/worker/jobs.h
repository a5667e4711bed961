// What a worker does. Each job fills `reply` with a "log", and with an "output" if it succeeded.
// It sets `error` only for a failure that its input is not to blame for.
#ifndef GP_WORKER_JOBS_H
#define GP_WORKER_JOBS_H

#include "base/containers.h"
#include "process/wire.h"

// NVRTC. Takes "source", its "path", "options", and the template "kernels" to instantiate. It
// leaves out the host code at the headers' "blanks". Gives the "inputs" that it read, and the
// kernels' "lowered" names. With "lto" the output is LTO-IR. Otherwise the PTX is isolated by
// "suffix", "shared" and "share", which adds its "shape", and goes to gp_assembler_finish(). A
// "prefix" goes before the source, and is precompiled.
void gp_job_compile(GVariant *job, GVariantDict *reply, GError **error);

// nvJitLink. Takes "options", the "pieces" as (kind, name, code), and "device_runtime". The output
// is a cubin, or PTX with "ptx".
void gp_job_link(GVariant *job, GVariantDict *reply);

// The host's C++ compiler. Takes "source" and the "command". Gives a shared library, and the
// "headers" that it read apart from the system's and ours.
void gp_job_twin(GVariant *job, GVariantDict *reply, GError **error);

// gp_assembler_finish() for the PTX in "source". With "prune" it keeps only the "kernels". Gives a
// relocatable cubin.
void gp_job_assemble(GVariant *job, GVariantDict *reply, GError **error);

#endif
