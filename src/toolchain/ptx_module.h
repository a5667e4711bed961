// PTX, read as far as its symbols and what refers to them.
#ifndef GP_TOOLCHAIN_PTX_MODULE_H
#define GP_TOOLCHAIN_PTX_MODULE_H

#include <glib.h>

typedef enum gp_ptx_token_kind {
    GP_PTX_OTHER,
    GP_PTX_NAME, // an identifier where a symbol can stand, so not an opcode
    GP_PTX_LINE, // a directive that ends with its line
} gp_ptx_token_kind;

typedef struct gp_ptx_token {
    const char *start;
    guint length;
    gp_ptx_token_kind kind;
    struct gp_ptx_symbol *symbol;
} gp_ptx_token;

typedef struct gp_ptx_symbol {
    char *name;
    GArray *items; // indices of its declarations and its definition
    gboolean defined, local, reached;
    guint64 colour; // for whoever reads the module
} gp_ptx_symbol;

// A directive at the top level, with all that belongs to it.
typedef struct gp_ptx_item {
    guint first, end;      // tokens
    gp_ptx_symbol *symbol; // NULL if it declares nothing
    gboolean root;
} gp_ptx_item;

typedef struct gp_ptx_module {
    GArray *tokens;
    GArray *items;
    GHashTable *symbols;
} gp_ptx_module;

// `shared` is as for gp_ptx_isolate(). The tokens point into `ptx`.
gp_ptx_module gp_ptx_read(const char *ptx, gboolean shared);
void gp_ptx_clear(gp_ptx_module *m);

gp_ptx_token *gp_ptx_token_at(const gp_ptx_module *m, guint index);
gboolean gp_ptx_is(const gp_ptx_token *t, const char *text);

#endif
