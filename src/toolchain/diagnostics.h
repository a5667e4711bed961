// Turns the compilers' logs into messages with the user's names and lines, in base/error.h's form.
#ifndef GP_TOOLCHAIN_DIAGNOSTICS_H
#define GP_TOOLCHAIN_DIAGNOSTICS_H

#include "toolchain/source/source.h"

// The first errors in NVRTC's and the assembler's log, or with `warnings` every distinct warning;
// "" if it has none. Adds "line path" for each error in users' files to `places`, unless that is
// NULL.
char *gp_rewrite_compile_log(const char *log, const gp_source *source, const plugin_pair *exports,
                             gboolean warnings, GPtrArray *places);

// The linker's or the host compiler's complaints, demangled, as indented lines.
char *gp_rewrite_tool_log(const char *log);

#endif
