// PTX, read as far as its symbols and what refers to them. Any text can be read.
#ifndef GP_TOOLCHAIN_PTX_MODULE_H
#define GP_TOOLCHAIN_PTX_MODULE_H

#include "toolchain/ptx/body.h"

typedef enum gp_ptx_item_kind {
    GP_PTX_ITEM_OTHER, // declares nothing
    GP_PTX_ITEM_SECTION,
    GP_PTX_ITEM_ALIAS,
    GP_PTX_ITEM_FUNCTION,
    GP_PTX_ITEM_KERNEL,
    GP_PTX_ITEM_GLOBAL, // a variable in that space
    GP_PTX_ITEM_CONSTANT,
    GP_PTX_ITEM_SHARED,
    GP_PTX_ITEM_UNKNOWN, // declares a name in another way
} gp_ptx_item_kind;

typedef struct gp_ptx_symbol {
    char *name;
    guint index; // counts the module's symbols from 0
    gp_ptx_item_kind kind;
    GArray *items; // indices of its declarations and its definition
    gboolean defined, local, weak;
} gp_ptx_symbol;

// A directive at the top level, with all that belongs to it.
typedef struct gp_ptx_item {
    gp_ptx_item_kind kind;
    gp_ptx_range tokens;
    gp_ptx_symbol *symbol; // NULL if it declares nothing
    gboolean external;
    GArray *statements; // of gp_ptx_statement, for a function with a body; otherwise NULL
} gp_ptx_item;

typedef struct gp_ptx_module {
    GArray *tokens;
    GArray *items;
    GPtrArray *symbols; // by index
    GHashTable *by_name;
} gp_ptx_module;

// The tokens point into `ptx`.
gp_ptx_module gp_ptx_read(const char *ptx);
void gp_ptx_clear(gp_ptx_module *m);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gp_ptx_module, gp_ptx_clear)

// The item that defines the symbol, or else its last declaration.
const gp_ptx_item *gp_ptx_definition(const gp_ptx_module *m, const gp_ptx_symbol *symbol);

// Whether its C++ name is among `names`, which may be NULL.
gboolean gp_ptx_is_listed(const gp_ptx_symbol *symbol, const char *const *names);

#endif
