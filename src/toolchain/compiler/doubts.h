// Whether NVRTC is known to give a file the meaning that nvcc does. What only makes NVRTC refuse
// the file is no concern here. tests/jit/source/test_compilers.c holds these lists against both.
#ifndef GP_TOOLCHAIN_COMPILER_DOUBTS_H
#define GP_TOOLCHAIN_COMPILER_DOUBTS_H

#include "toolchain/source/includes.h"

// Each is NULL, or the first reason of its kind, as "a.cu:3 tests __GNUC__".
typedef struct gp_doubts {
    char *code;   // NVRTC may read the user's own code otherwise
    char *header; // it lacks a header, or has a stand-in that differs
} gp_doubts;

gp_doubts gp_find_doubts(gp_includes *includes);
void gp_doubts_clear(gp_doubts *doubts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gp_doubts, gp_doubts_clear)

// Whether this may be a macro for one compiler and not, or another, for the other.
gboolean gp_is_doubtful_macro(const char *name);

#endif
