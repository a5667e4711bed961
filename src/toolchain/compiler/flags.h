// Sorts the option `flags`, which are written as for nvcc, by the tool that each is meant for.
#ifndef GP_TOOLCHAIN_COMPILER_FLAGS_H
#define GP_TOOLCHAIN_COMPILER_FLAGS_H

#include "toolchain/source/includes.h"

typedef struct gp_flags {
    GPtrArray *preprocessor; // macros and headers, which the CPU twin needs too
    guint after_cuda;        // how many of those, at the end, nvcc reads after CUDA's own header
    GPtrArray *directories;  // the include paths among them
    GPtrArray *preincluded;  // the paths and names under which those look for a header
    GPtrArray *host;         // the others after -Xcompiler
    GPtrArray *compiler;     // each safe in a shell command
    GPtrArray *assembler;
} gp_flags;

// The caller clears `flags` either way.
gboolean gp_flags_of(const gp_source *source, gp_flags *flags, GError **error);

// Puts `-include header` where nvcc has CUDA's own, so that the user's pre-included headers can use
// it. `arguments` ends with what `preprocessor` had.
void gp_flags_insert_cuda(const gp_flags *flags, GPtrArray *arguments, const char *header);

// The user's headers that the source may include under these flags.
gp_includes *gp_flags_read_includes(const gp_flags *flags, const gp_source *source,
                                    size_t size_limit);

void gp_flags_clear(gp_flags *flags);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gp_flags, gp_flags_clear)

#endif
