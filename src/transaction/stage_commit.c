// Makes a prepared draft live.
#include "base/error.h"
#include "base/thread.h"
#include "transaction/handover.h"
#include "transaction/inlined_form.h"
#include "transaction/stages.h"
#include "transaction/update.h"

// Swaps the draft with the live model, so that the old one is freed outside the locks.
static void install(plugin_transaction *transaction) {
    plugin_runtime *runtime = transaction->runtime;
    for (guint i = 0; i < transaction->fresh_slots->len; i++) {
        const gp_slot *slot = transaction->fresh_slots->pdata[i];
        g_ptr_array_add(runtime->slot_names, g_strdup(slot->name));
        g_hash_table_insert(runtime->slot_numbers, gp_slot_key(slot),
                            GUINT_TO_POINTER(slot->number));
    }
    const gboolean inlining_holds = transaction->new_code ? gp_inlined_form_of(transaction) != NULL
                                                          : gp_update_keep_inlining(transaction);
    gp_model *retired = runtime->model;
    runtime->model = transaction->draft;
    transaction->draft = retired;
    runtime->generation = runtime->device->live->number;
    GP_EACH_VALUE(const gp_change, author, transaction->authors) {
        const gp_unit *unit = g_hash_table_lookup(runtime->model->units, author->name);
        if (unit &&
            unit->version > GPOINTER_TO_UINT(g_hash_table_lookup(runtime->versions, author->name)))
            g_hash_table_insert(runtime->versions, g_strdup(author->name),
                                GUINT_TO_POINTER(unit->version));
    }
    if (!inlining_holds)
        gp_invalidate_inlining(runtime);
}

static gp_fit check_and_publish(plugin_transaction *transaction, const gp_update *update,
                                GPtrArray *warnings, GError **error) {
    GP_LOCK_SCOPE(&transaction->runtime->lock);
    const gp_fit fit = gp_check_fit(transaction, error);
    if (fit != GP_FIT_OK || !transaction->differs)
        return fit;
    if (!gp_hand_over(transaction, update, warnings, error))
        return GP_FIT_FAILED;
    install(transaction);
    return GP_FIT_OK;
}

gp_fit gp_stage_commit(plugin_transaction *transaction, GPtrArray *warnings, GError **error) {
    if (!transaction->differs)
        return check_and_publish(transaction, NULL, warnings, error);
    gp_device *device = transaction->runtime->device;
    const gint64 start = g_get_monotonic_time();
    const gp_update planned = transaction->new_code ? (gp_update){0} : gp_update_plan(transaction);
    g_autoptr(GArray) slots = planned.slots;
    const gp_update *update = slots ? &planned : NULL;
    if (!gp_device_begin_commit(device, update, error))
        return GP_FIT_FAILED;
    const gp_fit fit = check_and_publish(transaction, update, warnings, error);
    transaction->timings.commit = gp_ms_since(start);
    transaction->timings.pause += gp_device_end_commit(device);
    return fit;
}
