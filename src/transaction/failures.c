#include "transaction/failures.h"

void gp_set_last_error(plugin_runtime *runtime, const char *subject, const char *message) {
    gp_last_error *last = &runtime->last_error;
    g_free(last->subject);
    g_free(last->message);
    *last = (gp_last_error){g_strdup(subject), g_strdup(message), g_get_real_time(), 0};
}

void gp_mend_last_error(plugin_runtime *runtime, const char *subject) {
    gp_last_error *last = &runtime->last_error;
    if (last->message && !last->mended && (!last->subject || g_str_equal(last->subject, subject)))
        last->mended = g_get_real_time();
}

void gp_emit_mended(plugin_runtime *runtime, const GPtrArray *subjects) {
    for (guint i = 0; i < subjects->len; i++)
        gp_emit(runtime, PLUGIN_EVENT_MENDED, subjects->pdata[i], "the trouble with %s is mended",
                (const char *)subjects->pdata[i]);
}

guint gp_count_left_out(const plugin_transaction *transaction) {
    guint count = 0;
    for (guint i = 0; i < transaction->changes->len; i++) {
        const gp_change *change = transaction->changes->pdata[i];
        count += change->optional && change->error;
    }
    return count;
}

// Needs the lock.
static void record_for_unit(plugin_runtime *runtime, const gp_change *change, const GError *error) {
    if (!change->restoring &&
        !(change->options &&
          (change->watch || g_hash_table_contains(runtime->model->units, change->name))))
        return;
    const gp_failure latest = {g_strdup(change->path), g_strdup(error->message), change->watch,
                               g_get_real_time()};
    g_hash_table_insert(runtime->failures, g_strdup(change->name),
                        g_memdup2(&latest, sizeof latest));
}

static void record_change(plugin_runtime *runtime, const gp_change *change) {
    GP_LOCK_SCOPE(&runtime->lock);
    record_for_unit(runtime, change, change->error);
    gp_set_last_error(runtime, change->name, change->error->message);
    runtime->failed_changes += change->optional != FALSE;
}

void gp_record_failed_changes(const plugin_transaction *transaction) {
    for (guint i = 0; i < transaction->changes->len; i++) {
        gp_change *change = transaction->changes->pdata[i];
        // The state directory keeps a setting that does not fit yet, or else tells of it.
        if (!change->error || (change->optional && change->kind == GP_CHANGE_UNLOAD) ||
            (change->restoring && change->kind != GP_CHANGE_ROLLBACK))
            continue;
        if (change->restoring)
            gp_error_note(&change->error, NULL,
                          "so version %u of '%s' is not restored; it stays in the state directory",
                          change->version, change->name);
        record_change(transaction->runtime, change);
        if (change->optional && gp_error_status(change->error) != change->reported)
            gp_emit_error(transaction->runtime, change->name, change->error);
    }
}

void gp_record_failure(const plugin_transaction *transaction, const GError *failure) {
    if (gp_inlined_form_of(transaction))
        return; // the slots show it, as the reason why they stay on the table
    plugin_runtime *runtime = transaction->runtime;
    const gp_change *blamed = NULL;
    for (guint i = 0; i < transaction->changes->len; i++) {
        const gp_change *change = transaction->changes->pdata[i];
        blamed = !blamed && change->error && !change->optional ? change : blamed;
    }
    GP_LOCK_SCOPE(&runtime->lock);
    // With nothing to blame, as on a full disk, each edit that has been kept out has that error.
    for (guint i = 0; !blamed && i < transaction->changes->len; i++) {
        const gp_change *change = transaction->changes->pdata[i];
        if (change->watch && change->optional && !change->error)
            record_for_unit(runtime, change, failure);
    }
    gp_set_last_error(runtime, blamed ? blamed->name : NULL, failure->message);
    runtime->failed_changes++;
}

GPtrArray *gp_forget_resolved_failures(const plugin_transaction *transaction) {
    plugin_runtime *runtime = transaction->runtime;
    GPtrArray *mended = gp_strings_new();
    GP_LOCK_SCOPE(&runtime->lock);
    for (guint i = 0; i < transaction->changes->len; i++) {
        const gp_change *change = transaction->changes->pdata[i];
        if (change->error || change->kind >= GP_CHANGE_TEMPLATE_INSTANCE)
            continue;
        gp_mend_last_error(runtime, change->name);
        if (change->kind >= GP_CHANGE_DISPATCHER && change->kind <= GP_CHANGE_ROLLBACK &&
            g_hash_table_remove(runtime->failures, change->name))
            g_ptr_array_add(mended, g_strdup(change->name));
    }
    return mended;
}
