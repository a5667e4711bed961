// Sorts the option `flags`, which are written as for nvcc, by the tool that each is meant for.
#ifndef GP_TOOLCHAIN_COMPILER_FLAGS_H
#define GP_TOOLCHAIN_COMPILER_FLAGS_H

#include "toolchain/source/source.h"

typedef struct gp_flags {
    GPtrArray *preprocessor; // macros and headers, which the CPU twin needs too
    GPtrArray *host;         // those after -Xcompiler
    GPtrArray *compiler;     // each safe in a shell command
    GPtrArray *assembler;
} gp_flags;

// The caller clears `flags` either way.
gboolean gp_flags_of(const gp_source *source, gp_flags *flags, GError **error);
void gp_flags_clear(gp_flags *flags);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gp_flags, gp_flags_clear)

#endif
