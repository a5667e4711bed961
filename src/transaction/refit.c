#include "transaction/refit.h"

#include "toolchain/names.h"

#include <string.h>

// Compiles a unit again from `source`, of which it takes ownership.
static gboolean replace(plugin_transaction *transaction, const gp_unit *unit, gp_source *source,
                        GError **error) {
    g_autoptr(gp_source) owned = source;
    g_autoptr(gp_unit) copy = gp_copy_unit(transaction->runtime, unit);
    gp_unit_set_code(copy, owned, copy->object);
    if (!gp_unit_recompile(copy, transaction->runtime->toolchain, owned->options, error))
        return FALSE;
    g_ptr_array_add(transaction->replacements, g_steal_pointer(&copy));
    return TRUE;
}

static gp_source *with_rewrite(const gp_unit *unit, gp_rewrite rewrite) {
    gp_source *source = gp_source_with_options(unit->source, unit->source->options);
    source->rewrite = rewrite;
    return source;
}

// The library's own code is not rewritten either, but it has no variables.
static gboolean is_plain(const gp_unit *unit) {
    return !unit->object->rewritten && !unit->source->ours;
}

// The variables that plain code declares, and those that it defines for others too.
static GHashTable *variables_of_plain_code(const gp_model *draft) {
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 1; i < draft->order->len; i++) {
        const gp_unit *unit = draft->order->pdata[i];
        const gp_object *object = unit->object;
        for (guint j = 0; is_plain(unit) && j < object->cubin->count; j++) {
            const gp_symbol *symbol = &object->cubin->symbols[j];
            if (symbol->kind == GP_SYMBOL_GLOBAL && !symbol->local)
                g_hash_table_add(names, (char *)symbol->name);
        }
    }
    return names;
}

static gboolean has_home_for(const gp_object *object, GHashTable *names) {
    GP_EACH_SYMBOL(symbol, object->cubin) {
        if (symbol->home && symbol->defined && !symbol->local &&
            g_hash_table_contains(names, symbol->name))
            return TRUE;
    }
    return FALSE;
}

static gboolean is_plain_for_others(const gp_unit *unit) {
    return unit->source->rewrite == GP_REWRITE_NOTHING;
}

// Once the plain code has gone, what was made plain for it is rewritten again. A unit that this
// transaction has compiled is left alone, so that no two refits can take turns.
static gboolean undo_for_plain_code(plugin_transaction *transaction) {
    const GPtrArray *order = transaction->draft->order;
    for (guint i = 1; i < order->len; i++) {
        const gp_unit *unit = order->pdata[i];
        if (is_plain(unit) && !is_plain_for_others(unit))
            return FALSE;
    }
    gboolean any = FALSE;
    for (guint i = 1; i < order->len; i++) {
        const gp_unit *unit = order->pdata[i];
        if (is_plain_for_others(unit) &&
            unit == g_hash_table_lookup(transaction->runtime->model->units, unit->source->name))
            any |= replace(transaction, unit, with_rewrite(unit, GP_REWRITE_CONSTANT_WORDS), NULL);
    }
    return any;
}

gboolean gp_refit_for_plain_code(plugin_transaction *transaction, GError **error) {
    if (undo_for_plain_code(transaction))
        return TRUE;
    const GPtrArray *order = transaction->draft->order;
    g_autoptr(GHashTable) names = variables_of_plain_code(transaction->draft);
    for (guint i = 1; g_hash_table_size(names) && i < order->len; i++) {
        const gp_unit *unit = order->pdata[i];
        if (unit->source->dispatcher && has_home_for(unit->object, names) &&
            !replace(transaction, unit, with_rewrite(unit, GP_REWRITE_NOTHING), error))
            return FALSE;
    }
    return TRUE;
}

static gboolean declares_constant(const gp_object *object, GHashTable *names) {
    GP_EACH_SYMBOL(symbol, object->cubin) {
        if (symbol->kind == GP_SYMBOL_CONSTANT && !symbol->defined &&
            g_hash_table_contains(names, symbol->name))
            return TRUE;
    }
    return FALSE;
}

gboolean gp_refit_for_programs_constants(plugin_transaction *transaction, GError **error) {
    const GPtrArray *order = transaction->draft->order;
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 1; i < order->len; i++) {
        const gp_unit *unit = order->pdata[i];
        for (guint j = 0; unit->source->constants_in_homes && j < unit->object->variables->len; j++)
            g_hash_table_add(names,
                             (char *)g_array_index(unit->object->variables, gp_variable, j).symbol);
    }
    for (guint i = 1; g_hash_table_size(names) && i < order->len; i++) {
        const gp_unit *unit = order->pdata[i];
        if (unit->source->constants_in_homes || !declares_constant(unit->object, names))
            continue;
        gp_source *source = gp_source_with_options(unit->source, unit->source->options);
        source->constants_in_homes = TRUE;
        if (!replace(transaction, unit, source, error))
            return FALSE;
    }
    return TRUE;
}

// A unit that does not even mention the function is spared the compile.
static gboolean may_define(const gp_unit *unit, const char *name) {
    if (!unit || !unit->object->rewritten ||
        (unit->source->held_functions &&
         g_strv_contains((const char *const *)unit->source->held_functions, name)))
        return FALSE;
    g_autofree char *identifier = gp_last_identifier(name);
    return !unit->source->text || unit->object->inputs->len ||
           strstr(unit->source->text, identifier);
}

static gboolean hold_functions(plugin_transaction *transaction, const gp_unit *unit,
                               GPtrArray *names) {
    for (char **name = unit->source->held_functions; name && *name; name++)
        g_ptr_array_add(names, *name);
    gp_source *source = gp_source_with_options(unit->source, unit->source->options);
    g_strfreev(source->held_functions);
    source->held_functions = g_strdupv((char **)gp_strings_vector(names));
    return replace(transaction, unit, source, NULL);
}

gboolean gp_refit_held_functions(plugin_transaction *transaction) {
    const gp_generation *live = transaction->runtime->device->live;
    if (!live)
        return FALSE;
    g_autoptr(GPtrArray) lost =
        gp_addresses_find_lost(live->image->addresses, transaction->image->addresses);
    g_autoptr(GHashTable) by_unit =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < lost->len; i++) {
        const gp_function *function = lost->pdata[i];
        gp_unit *unit = g_hash_table_lookup(
            transaction->draft->units,
            g_array_index(live->image->parts, gp_part, function->part).source->name);
        if (function->in_vtable || !may_define(unit, function->name))
            continue;
        if (!g_hash_table_contains(by_unit, unit))
            g_hash_table_insert(by_unit, unit, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(by_unit, unit), (char *)function->name);
    }
    gboolean any = FALSE;
    g_autoptr(GList) units = g_hash_table_get_keys(by_unit);
    for (const GList *each = units; each; each = each->next)
        any |= hold_functions(transaction, each->data, g_hash_table_lookup(by_unit, each->data));
    return any;
}

gboolean gp_refit_registers(plugin_transaction *transaction, const gp_link_blame *blame) {
    plugin_load_options options = *blame->source->options;
    if (blame->source->ours ||
        (blame->source->dispatcher && !blame->source->text && !blame->source->program) ||
        blame->registers < GP_FEWEST_REGISTERS ||
        (options.max_registers && options.max_registers <= blame->registers))
        return FALSE;
    options.max_registers = blame->registers;
    return replace(transaction, g_hash_table_lookup(transaction->draft->units, blame->source->name),
                   gp_source_with_options(blame->source, &options), NULL);
}

gboolean gp_refit_constant_words(plugin_transaction *transaction) {
    enum { CONSTANT_BYTES = 65536 };
    const GPtrArray *order = transaction->draft->order;
    size_t others = 0;
    for (guint i = 0; i < order->len; i++) {
        const gp_object *object = ((const gp_unit *)order->pdata[i])->object;
        others += object->cubin->constant_bytes;
        if (object->rewritten && object->rewritten->constant_words)
            others -= object->rewritten->words->len * sizeof(guint64);
    }
    gboolean any = FALSE;
    for (guint i = 1; others <= CONSTANT_BYTES && i < order->len; i++) {
        const gp_unit *unit = order->pdata[i];
        if (unit->object->rewritten && unit->object->rewritten->constant_words)
            any |= replace(transaction, unit, with_rewrite(unit, GP_REWRITE_GLOBAL_WORDS), NULL);
    }
    return any;
}
