#include "toolchain/link/specialised_uses.h"

#include "base/error.h"
#include "toolchain/names.h"

typedef struct candidate {
    gp_use use;
    gboolean visible; // it is the dispatcher's, and other files can name it
    gboolean
        ambiguous; // LTO-IR is not isolated, so the private variables of two parts can share a name
} candidate;

static void add_candidates(GHashTable *candidates, const gp_part *part) {
    GP_EACH(const gp_variable, variable, part->object->variables) {
        const gp_variable *form = gp_object_variable(gp_part_form(part), variable->name);
        const candidate found = {{part->object, variable, NULL},
                                 part->source->dispatcher && !variable->definition->local,
                                 FALSE};
        if (!form || (!part->lto && !found.visible))
            continue;
        g_autofree char *name = gp_without_suffix(form->symbol);
        candidate *earlier = g_hash_table_lookup(candidates, name);
        if (earlier)
            earlier->ambiguous |= !earlier->visible || !found.visible;
        else
            g_hash_table_insert(candidates, g_steal_pointer(&name),
                                g_memdup2(&found, sizeof found));
    }
}

static void need_object(const gp_specialised_code *code, const gp_object *object) {
    if (!g_ptr_array_find(code->objects, object, NULL))
        g_ptr_array_add(code->objects, gp_object_ref((gp_object *)object));
}

static gboolean add_use(const gp_specialised_code *code, GHashTable *candidates,
                        const gp_symbol *symbol, GError **error) {
    g_autofree char *name = gp_demangle(symbol->name);
    if (!symbol->home || gp_is_vtable(symbol))
        return gp_fail(error, PLUGIN_ERROR_UNSUPPORTED,
                       "it takes the address of '%s'; mark the slot inline instead", name);
    const candidate *found = g_hash_table_lookup(candidates, symbol->name);
    if (found && !found->ambiguous &&
        (!symbol->defined || symbol->size == found->use.variable->shape.size)) {
        need_object(code, found->use.object);
        g_array_append_vals(code->uses, &found->use, 1);
        return TRUE;
    }
    if (found || !symbol->defined || symbol->relocations ||
        !(gp_is_literal(symbol) || gp_is_library_name(name)))
        return gp_fail(error, PLUGIN_ERROR_UNSUPPORTED, "LTO would lose or merge '%s'", name);
    g_array_append_val(code->uses, ((gp_use){.data = symbol}));
    return TRUE;
}

gboolean gp_find_uses(gp_specialised_code *code, const GArray *parts, GError **error) {
    code->uses = g_array_new(FALSE, FALSE, sizeof(gp_use));
    code->objects = g_ptr_array_new_with_free_func((GDestroyNotify)gp_object_unref);
    g_autoptr(GHashTable) candidates =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    GP_EACH(const gp_part, part, parts) {
        add_candidates(candidates, part);
        if (part->lto)
            need_object(code, part->object);
    }
    GP_EACH(const guint, index, code->merged->rewritten->words) {
        if (!add_use(code, candidates, &code->merged->cubin->symbols[*index], error))
            return FALSE;
    }
    return TRUE;
}
