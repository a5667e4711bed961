// Turns the compilers' logs into diagnostics with the user's names and lines.
#ifndef GP_TOOLCHAIN_DIAGNOSTICS_H
#define GP_TOOLCHAIN_DIAGNOSTICS_H

#include "toolchain/source/source.h"

typedef struct gp_log_context {
    const gp_source *source;
    const plugin_pair *exports;
    const char *const *toolkit;  // its directories of headers; may be NULL
    const char *const *includes; // as a job of nvcc gives them; NULL for a log of NVRTC's
} gp_log_context;

// The first errors in a compiler's and the assembler's log, or with `warnings` every distinct
// warning, as a list from gp_diagnostics_new().
GArray *gp_read_compile_log(const char *log, const gp_log_context *c, gboolean warnings);

// The errors that ptxas's `report` finds at lines of `ptx`, which is the source's own and
// unchanged. The list may be empty.
GArray *gp_read_assembler_log(const char *report, const char *ptx, const gp_log_context *c);

// The linker's or the host compiler's complaints, demangled, as indented lines.
char *gp_rewrite_tool_log(const char *log);

#endif
