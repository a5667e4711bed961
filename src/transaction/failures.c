#include "transaction/failures.h"

guint gp_count_left_out(const plugin_transaction *transaction) {
    guint count = 0;
    for (guint i = 0; i < transaction->changes->len; i++) {
        const gp_change *change = transaction->changes->pdata[i];
        count += change->optional && change->error;
    }
    return count;
}

static void record_change(plugin_runtime *runtime, const gp_change *change) {
    GP_LOCK_SCOPE(&runtime->lock);
    if (change->options &&
        (change->watch || g_hash_table_contains(runtime->model->units, change->name))) {
        const gp_failure latest = {g_strdup(change->path), g_strdup(change->error->message),
                                   change->watch};
        g_hash_table_insert(runtime->failures, g_strdup(change->name),
                            g_memdup2(&latest, sizeof latest));
    }
    gp_set_last_error(runtime, change->error->message);
}

void gp_record_failed_changes(const plugin_transaction *transaction) {
    for (guint i = 0; i < transaction->changes->len; i++) {
        const gp_change *change = transaction->changes->pdata[i];
        if (!change->error || (change->optional && change->kind == GP_CHANGE_UNLOAD))
            continue;
        record_change(transaction->runtime, change);
        if (change->optional && gp_error_status(change->error) != change->reported)
            gp_emit_error(transaction->runtime, change->name, change->error);
    }
}

void gp_record_failure(const plugin_transaction *transaction, const GError *failure) {
    if (gp_inlined_form_of(transaction))
        return; // the slots show it, as the reason why they stay on the table
    GP_LOCK_SCOPE(&transaction->runtime->lock);
    gp_set_last_error(transaction->runtime, failure->message);
}

void gp_forget_resolved_failures(const plugin_transaction *transaction) {
    GP_LOCK_SCOPE(&transaction->runtime->lock);
    for (guint i = 0; i < transaction->changes->len; i++) {
        const gp_change *change = transaction->changes->pdata[i];
        if (!change->error && change->kind >= GP_CHANGE_DISPATCHER &&
            change->kind <= GP_CHANGE_ROLLBACK)
            g_hash_table_remove(transaction->runtime->failures, change->name);
    }
}
