#include "toolchain/link/definitions.h"

#include "toolchain/names.h"

static gboolean is_definition(const gp_symbol *symbol) {
    return symbol->defined && symbol->kind != GP_SYMBOL_OTHER;
}

static gp_definition locate(const gp_definitions *d, const gp_object *object, guint part,
                            const gp_symbol *symbol) {
    if (object != d->merged)
        return (gp_definition){symbol, object, part, symbol};
    const gp_definition *origin = g_hash_table_lookup(d->merged_origins, symbol->name);
    return (gp_definition){symbol, object, origin ? origin->part : 0,
                           origin ? origin->original : NULL};
}

static void add_visible(const gp_definitions *d, const gp_object *object, guint part) {
    GP_EACH_SYMBOL(symbol, object->cubin) {
        if (object == d->merged && is_definition(symbol))
            g_hash_table_insert(d->merged_symbols, (char *)symbol->name, (gp_symbol *)symbol);
        if (!is_definition(symbol) || symbol->local ||
            (symbol->weak && g_hash_table_contains(d->visible, symbol->name)))
            continue;
        const gp_definition found = locate(d, object, part, symbol);
        g_hash_table_insert(d->visible, (char *)symbol->name, g_memdup2(&found, sizeof found));
    }
}

// A plugin's wrapped symbols have the same C++ names as its own, once the wrapper is taken off.
static void add_origins(const gp_definitions *d, guint index) {
    const gp_part *part = &g_array_index(d->parts, gp_part, index);
    g_autoptr(GHashTable) own = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; part->wrapped && i < part->object->cubin->count; i++) {
        gp_symbol *symbol = &part->object->cubin->symbols[i];
        if (is_definition(symbol))
            g_hash_table_insert(own, gp_demangle(symbol->name), symbol);
    }
    const gp_cubin *form = gp_part_form(part)->cubin;
    GP_EACH_SYMBOL(symbol, form) {
        if (!is_definition(symbol))
            continue;
        g_autofree char *name = part->wrapped ? gp_demangle(symbol->name) : NULL;
        const gp_definition origin = {.part = index,
                                      .original = name ? g_hash_table_lookup(own, name) : symbol};
        g_hash_table_insert(d->merged_origins, gp_without_suffix(symbol->name),
                            g_memdup2(&origin, sizeof origin));
    }
}

gp_definitions gp_definitions_new(const GArray *parts, const gp_object *merged) {
    const gp_definitions d = {
        parts,
        merged,
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
        g_hash_table_new(g_str_hash, g_str_equal),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    for (guint i = 0; i < parts->len; i++) {
        const gp_part *part = &g_array_index(parts, gp_part, i);
        if (part->lto)
            add_origins(&d, i);
        else if (part->source->dispatcher) // no other code can name a plugin's symbols
            add_visible(&d, part->object, i);
    }
    if (merged)
        add_visible(&d, merged, 0);
    return d;
}

void gp_definitions_clear(gp_definitions *definitions) {
    g_hash_table_unref(definitions->visible);
    g_hash_table_unref(definitions->merged_symbols);
    g_hash_table_unref(definitions->merged_origins);
}

gp_definition gp_definition_of(const gp_definitions *definitions, const gp_object *object,
                               guint part, const gp_symbol *symbol) {
    const gp_definition *visible =
        symbol->local ? NULL : g_hash_table_lookup(definitions->visible, symbol->name);
    return visible ? *visible : locate(definitions, object, part, symbol);
}

gp_definition gp_definition_of_variable(const gp_definitions *definitions, guint index,
                                        const gp_variable *variable) {
    const gp_part *part = &g_array_index(definitions->parts, gp_part, index);
    if (!part->lto)
        return gp_definition_of(definitions, part->object, index, variable->definition);
    const gp_variable *form = gp_object_variable(gp_part_form(part), variable->name);
    g_autofree char *name = form ? gp_without_suffix(form->symbol) : NULL;
    const gp_symbol *symbol = name ? g_hash_table_lookup(definitions->merged_symbols, name) : NULL;
    if (!symbol || symbol->size != variable->shape.size)
        return (gp_definition){0};
    gp_definition found = gp_definition_of(definitions, definitions->merged, index, symbol);
    // LTO-IR is not isolated, so the private variables of two parts can have one name.
    if (variable->definition->local || !part->source->dispatcher) {
        if (found.part != index)
            return (gp_definition){0};
        found.original = variable->definition;
    }
    return found;
}
