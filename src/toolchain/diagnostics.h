// Turns the compilers' logs into diagnostics with the user's names and lines.
#ifndef GP_TOOLCHAIN_DIAGNOSTICS_H
#define GP_TOOLCHAIN_DIAGNOSTICS_H

#include "toolchain/source/source.h"

// The first errors in NVRTC's and the assembler's log, or with `warnings` every distinct warning,
// as a list from gp_diagnostics_new(). Adds "line path" for each error in users' files to `places`,
// unless that is NULL.
GArray *gp_read_compile_log(const char *log, const gp_source *source, const plugin_pair *exports,
                            gboolean warnings, GPtrArray *places);

// The linker's or the host compiler's complaints, demangled, as indented lines.
char *gp_rewrite_tool_log(const char *log);

#endif
