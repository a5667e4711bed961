// Where each symbol of a link is defined, and which part's code it came from.
#ifndef GP_TOOLCHAIN_LINK_DEFINITIONS_H
#define GP_TOOLCHAIN_LINK_DEFINITIONS_H

#include "toolchain/link/link.h"

typedef struct gp_definition {
    const gp_symbol *symbol;
    const gp_object *object; // that is linked, and has the symbol
    guint part;
    const gp_symbol *original; // in that part's own object; NULL for what LTO has made
} gp_definition;

typedef struct gp_definitions {
    const GArray *parts;
    const gp_object *merged;
    GHashTable *visible;        // gp_definitions by name
    GHashTable *merged_symbols; // gp_symbols by name
    GHashTable *merged_origins; // gp_definitions by name, with the part and the original only
} gp_definitions;

gp_definitions gp_definitions_new(const GArray *parts, const gp_object *merged);
void gp_definitions_clear(gp_definitions *definitions);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gp_definitions, gp_definitions_clear)

// What a symbol of `object` stands for. That is the merged object, or else the one of `part`. A
// symbol that only the driver defines stands for itself.
gp_definition gp_definition_of(const gp_definitions *definitions, const gp_object *object,
                               guint part, const gp_symbol *symbol);

// The same for a variable of a part's own object. `symbol` is NULL if LTO has lost it.
gp_definition gp_definition_of_variable(const gp_definitions *definitions, guint index,
                                        const gp_variable *variable);

#endif
