// Reads layouts from the DWARF in a cubin. NVVM describes a program after lowering it to C: there
// are no namespaces, member functions, `mutable`, underlying types, functions' statics or
// functions that are only declared, and a class whose size no code needs is incomplete.
#ifndef GP_TOOLCHAIN_TYPES_DEBUG_INFO_H
#define GP_TOOLCHAIN_TYPES_DEBUG_INFO_H

#include "toolchain/object/cubin.h"
#include "toolchain/types/layout.h"

typedef struct gp_debug_info {
    gp_cubin *cubin;
    GHashTable *defined; // names to the cubin's gp_symbols
    GHashTable *symbols; // the names of variables and functions to their layouts
    GPtrArray *layouts;
    GStringChunk *strings;
} gp_debug_info;

gp_debug_info *gp_debug_info_read(GBytes *cubin, GError **error);
void gp_debug_info_free(gp_debug_info *info);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gp_debug_info, gp_debug_info_free)

// Frees `text`, and returns a copy that lasts as long as `info`.
const char *gp_debug_info_keep(const gp_debug_info *info, char *text);

// The qualified name of the class that `mangled` stands for, as "N2ns5ShapeE" does.
char *gp_demangle_type(const char *mangled);

#endif
