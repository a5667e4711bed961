#include "transaction/transaction.h"

#include <string.h>

static void clear_assignment(void *data) {
    gp_assignment *assignment = data;
    g_free(assignment->key);
    g_clear_pointer(&assignment->value, gp_value_unref);
}

static void unref_unit_if_any(void *unit) {
    if (unit)
        gp_unit_unref(unit);
}

plugin_transaction *gp_transaction_new(plugin_runtime *runtime) {
    plugin_transaction *transaction = g_new0(plugin_transaction, 1);
    transaction->runtime = runtime;
    transaction->changes = gp_changes_new();
    transaction->units = g_ptr_array_new_with_free_func(unref_unit_if_any);
    transaction->replacements = g_ptr_array_new_with_free_func(unref_unit_if_any);
    transaction->authors = g_hash_table_new(g_str_hash, g_str_equal);
    transaction->bound = g_hash_table_new(g_str_hash, g_str_equal);
    transaction->tried = g_hash_table_new(NULL, NULL);
    transaction->assignments = g_array_new(FALSE, FALSE, sizeof(gp_assignment));
    g_array_set_clear_func(transaction->assignments, clear_assignment);
    transaction->fresh_slots = g_ptr_array_new();
    return transaction;
}

void gp_transaction_reset(plugin_transaction *transaction) {
    g_clear_pointer(&transaction->image, gp_image_free);
    g_clear_pointer(&transaction->draft, gp_model_free);
    g_ptr_array_set_size(transaction->units, 0);
    g_ptr_array_set_size(transaction->replacements, 0);
    g_hash_table_remove_all(transaction->tried);
    transaction->timings = (gp_timings){0};
}

void gp_transaction_free(plugin_transaction *transaction, gp_outcome outcome,
                         const GError *failure) {
    g_ptr_array_unref(transaction->changes);
    g_ptr_array_unref(transaction->units);
    g_ptr_array_unref(transaction->replacements);
    g_hash_table_unref(transaction->authors);
    g_hash_table_unref(transaction->bound);
    g_hash_table_unref(transaction->tried);
    g_array_unref(transaction->assignments);
    g_ptr_array_unref(transaction->fresh_slots);
    if (transaction->on_end)
        transaction->on_end(transaction->data, outcome, failure);
    g_free(transaction);
}

struct gp_inlined_form *gp_inlined_form_of(const plugin_transaction *transaction) {
    GP_EACH_CHANGE(change, transaction, GP_CHANGE_INLINED_FORM) {
        return change->form;
    }
    return NULL;
}

gboolean gp_is_new_unit(const plugin_transaction *transaction, const gp_unit *unit) {
    return !unit->source->ours && gp_author_of(transaction, unit->source->name);
}

gp_change *gp_author_of(const plugin_transaction *transaction, const char *name) {
    return g_hash_table_lookup(transaction->authors, name);
}

gboolean gp_blame(gp_change *change, GError **error) {
    if (!change || !*error)
        return FALSE;
    if (change->origin && gp_error_is_located(*error))
        gp_error_note(error, change->origin, "the manifest asks for it here");
    else if (change->origin)
        gp_error_locate(error, change->origin);
    g_clear_error(&change->error);
    change->error = g_error_copy(*error);
    return FALSE;
}

gp_unit *gp_copy_unit(plugin_runtime *runtime, const gp_unit *unit) {
    GP_LOCK_SCOPE(&runtime->lock);
    return gp_unit_copy(unit);
}
