// Makes a prepared draft live, and tells of it.
#include "base/error.h"
#include "base/thread.h"
#include "transaction/failures.h"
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

// Reads the live model without the lock, since no other transaction can replace it meanwhile.
static void send_events(const plugin_transaction *transaction, const GPtrArray *warnings) {
    plugin_runtime *runtime = transaction->runtime;
    for (guint i = 0; i < warnings->len; i++)
        gp_emit(runtime, PLUGIN_EVENT_WARNING, NULL, "%s", (const char *)warnings->pdata[i]);
    g_autoptr(GPtrArray) authors = gp_sorted_values(transaction->authors);
    for (guint i = 0; i < authors->len; i++) {
        const gp_change *author = authors->pdata[i];
        const gp_unit *unit = g_hash_table_lookup(runtime->model->units, author->name);
        g_autofree char *what =
            unit ? g_strdup_printf("%s %s version %u",
                                   author->kind == GP_CHANGE_ROLLBACK ? "rolled back to" : "loaded",
                                   author->name, unit->version)
                 : g_strdup_printf("unloaded %s", author->name);
        gp_device_note_change(runtime->device, what);
        gp_emit(runtime, unit ? PLUGIN_EVENT_LOADED : PLUGIN_EVENT_UNLOADED, author->name, "%s",
                what);
    }
    for (guint i = 0; i < transaction->changes->len; i++) {
        const gp_change *change = transaction->changes->pdata[i];
        if (change->kind != GP_CHANGE_BIND || change->error)
            continue;
        g_autofree char *what = g_strdup_printf("bound %s to %s", change->name,
                                                change->text ? change->text : "nothing");
        gp_device_note_change(runtime->device, what);
    }
    GP_EACH_VALUE(const gp_slot, slot, runtime->model->slots) {
        if (slot->pinned && transaction->new_code)
            gp_emit(runtime, PLUGIN_EVENT_INLINED, slot->name, "the slot %s runs inlined",
                    slot->name);
    }
    if (runtime->device->live->number > 1)
        gp_emit(runtime, PLUGIN_EVENT_COMMITTED, NULL, "generation %" G_GUINT64_FORMAT " is live",
                runtime->device->live->number);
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

void gp_stage_announce(const plugin_transaction *transaction, const GPtrArray *warnings) {
    plugin_runtime *runtime = transaction->runtime;
    gp_forget_resolved_failures(transaction);
    if (!transaction->differs)
        return;
    gp_mutex_lock(&runtime->lock);
    runtime->timings = transaction->timings;
    gp_mutex_unlock(&runtime->lock);
    send_events(transaction, warnings);
    gp_notify(runtime, GP_NOTICE_MODEL);
}
