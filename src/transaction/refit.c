#include "transaction/refit.h"

static gboolean replace(plugin_transaction *transaction, const gp_unit *unit,
                        const plugin_load_options *options, gp_rewrite rewrite, GError **error) {
    g_autoptr(gp_unit) copy = gp_copy_unit(transaction->runtime, unit);
    g_autoptr(gp_source) source = gp_source_with_options(unit->source, options);
    source->rewrite = rewrite;
    gp_unit_set_code(copy, source, copy->object);
    if (!gp_unit_recompile(copy, transaction->runtime->toolchain, options, error))
        return FALSE;
    g_ptr_array_add(transaction->replacements, g_steal_pointer(&copy));
    return TRUE;
}

// The variables that plain code declares, and those that it defines for others too.
static GHashTable *variables_of_plain_code(const gp_model *draft) {
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 1; i < draft->order->len; i++) {
        const gp_object *object = ((const gp_unit *)draft->order->pdata[i])->object;
        for (guint j = 0; !object->rewritten && j < object->cubin->count; j++) {
            const gp_symbol *symbol = &object->cubin->symbols[j];
            if (symbol->kind == GP_SYMBOL_GLOBAL && !symbol->local)
                g_hash_table_add(names, (char *)symbol->name);
        }
    }
    return names;
}

static gboolean has_home_for(const gp_object *object, GHashTable *names) {
    for (guint i = 0; i < object->cubin->count; i++) {
        const gp_symbol *symbol = &object->cubin->symbols[i];
        if (symbol->home && symbol->defined && !symbol->local &&
            g_hash_table_contains(names, symbol->name))
            return TRUE;
    }
    return FALSE;
}

gboolean gp_refit_for_plain_code(plugin_transaction *transaction, GError **error) {
    const GPtrArray *order = transaction->draft->order;
    g_autoptr(GHashTable) names = variables_of_plain_code(transaction->draft);
    for (guint i = 1; g_hash_table_size(names) && i < order->len; i++) {
        const gp_unit *unit = order->pdata[i];
        if (unit->source->dispatcher && has_home_for(unit->object, names) &&
            !replace(transaction, unit, unit->source->options, GP_REWRITE_NOTHING, error))
            return FALSE;
    }
    return TRUE;
}

gboolean gp_refit_registers(plugin_transaction *transaction, const gp_link_blame *blame) {
    plugin_load_options options = *blame->source->options;
    if (blame->source->ours || !blame->source->text || blame->registers < GP_FEWEST_REGISTERS ||
        (options.max_registers && options.max_registers <= blame->registers))
        return FALSE;
    options.max_registers = blame->registers;
    return replace(transaction, g_hash_table_lookup(transaction->draft->units, blame->source->name),
                   &options, blame->source->rewrite, NULL);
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
            any |= replace(transaction, unit, unit->source->options, GP_REWRITE_GLOBAL_WORDS, NULL);
    }
    return any;
}
