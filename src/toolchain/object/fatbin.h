// Finds the PTX and the cubins that nvcc embeds in fatbins and host objects.
#ifndef GP_TOOLCHAIN_OBJECT_FATBIN_H
#define GP_TOOLCHAIN_OBJECT_FATBIN_H

#include "toolchain/source/source.h"

typedef struct gp_embedded_ptx {
    char *text;
    GPtrArray *options; // of strings, for ptxas beside -c and -arch: see ptxas_options.h
} gp_embedded_ptx;

// Stores the relocatable PTX that can stand for what the linker would take from `code`: the newest
// that `architecture`, such as "sm_90" or "sm_90a", can run. `code` is a fatbin (GP_CODE_FATBIN) or
// a host object from nvcc -dc (GP_CODE_OBJECT). `ptx` is left alone on failure. Thread-safe.
//
// PLUGIN_ERROR_NOT_FOUND means that no PTX can, though the linker may still take the file, and
// PLUGIN_ERROR_SOURCE that the file is damaged. Either message can end a sentence about the file:
// "it holds no PTX for sm_90".
gboolean gp_find_ptx(GBytes *code, gp_code_kind kind, const char *architecture,
                     gp_embedded_ptx *ptx, GError **error);

// Whether the linker would take this cubin for `architecture`.
gboolean gp_cubin_is_for(GBytes *cubin, const char *architecture);

// The cubin that the linker would take from such `code`. NULL if there is none, or several.
GBytes *gp_find_cubin(GBytes *code, gp_code_kind kind, const char *architecture);

void gp_embedded_ptx_clear(gp_embedded_ptx *ptx);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gp_embedded_ptx, gp_embedded_ptx_clear)

#endif
