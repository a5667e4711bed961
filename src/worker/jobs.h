// What a worker does. Each job fills `reply` with a "log", and with an "output" if it succeeded.
// It sets `error` only for a failure that its input is not to blame for.
#ifndef GP_WORKER_JOBS_H
#define GP_WORKER_JOBS_H

#include "base/containers.h"
#include "process/wire.h"

// NVRTC. Takes "source", its "path", "options", the template "kernels" to instantiate, and the
// names of "empty_headers". Gives the "inputs" that it read, and the kernels' "lowered" names. With
// "lto" the output is LTO-IR; otherwise the PTX goes to gp_assemble_source(). A "prefix" goes
// before the source, and is precompiled.
void gp_job_nvrtc(GVariant *job, GVariantDict *reply, GError **error);

// nvcc, with the same outputs. Takes "source", "options" that are safe in a shell command, and any
// "host_options" for the preprocessor. With "preprocess" the output is the preprocessor's, and with
// "preprocessed" the source is. Gives the "includes" as lines of `gcc -H`, all "headers" that were
// read, and in "unusable" why nvcc can compile nothing at all. "lowered" is read from the variables
// named GP_KERNEL_VARIABLE.
void gp_job_nvcc(GVariant *job, GVariantDict *reply, GError **error);

// nvJitLink. Takes "options", the "pieces" as (kind, code, name), and "device_runtime". The output
// is a cubin, or PTX with "ptx".
void gp_job_link(GVariant *job, GVariantDict *reply);

// The host's C++ compiler. Takes the "sources" and the "command". Gives a shared library, and the
// "headers" that it read apart from the system's and ours.
void gp_job_twin(GVariant *job, GVariantDict *reply, GError **error);

// gp_assembler_finish() for the PTX in "source", or with "isolate" gp_assemble_source(). With
// "prune" it keeps only the "kernels". Gives a cubin, which is relocatable unless "whole".
void gp_job_assemble(GVariant *job, GVariantDict *reply, GError **error);

#endif
