// What run.c leaves to each compiler's own file.
#ifndef GP_TOOLCHAIN_COMPILER_JOBS_H
#define GP_TOOLCHAIN_COMPILER_JOBS_H

#include "toolchain/compiler/flags.h"
#include "toolchain/compiler/run.h"

typedef struct gp_compile_job {
    const gp_run *run;
    const gp_flags *flags;
    const char *headers;     // ours, which the unit starts with
    GVariant *fields;        // what the two kinds of job share
    GPtrArray *options;      // those that both compilers spell alike
    GPtrArray *preprocessor; // macros and include paths
} gp_compile_job;

GVariant *gp_run_nvrtc(const gp_compile_job *job, GError **error);

// The reply also has the "system_headers" that it read; its "inputs" are the other headers.
GVariant *gp_run_nvcc(const gp_compile_job *job, GError **error);

#endif
