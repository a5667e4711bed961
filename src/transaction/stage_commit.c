// Makes a prepared generation live.
#include "background/inliner.h"
#include "background/watcher.h"
#include "base/error.h"
#include "base/thread.h"
#include "transaction/handover.h"
#include "transaction/transaction.h"

#include <string.h>

// Leaves the model that was live as the transaction's draft.
static void install(plugin_transaction *transaction) {
    plugin_runtime *runtime = transaction->runtime;
    for (guint i = 0; i < transaction->fresh_slots->len; i++) {
        const gp_slot *slot = transaction->fresh_slots->pdata[i];
        g_ptr_array_add(runtime->slot_names, g_strdup(slot->name));
        g_hash_table_insert(runtime->slot_numbers, gp_slot_key(slot),
                            GUINT_TO_POINTER(slot->number));
    }
    gp_model *retired = runtime->model;
    runtime->model = transaction->draft;
    transaction->draft = retired;
    GP_EACH_VALUE(const gp_change, author, transaction->authors) {
        const gp_unit *unit = g_hash_table_lookup(runtime->model->units, author->name);
        if (unit &&
            unit->version > GPOINTER_TO_UINT(g_hash_table_lookup(runtime->versions, author->name)))
            g_hash_table_insert(runtime->versions, g_strdup(author->name),
                                GUINT_TO_POINTER(unit->version));
    }
    if (transaction->origin != GP_FROM_INLINER)
        gp_inliner_restart(runtime);
}

static void clear_failures(const plugin_transaction *transaction) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&transaction->runtime->lock);
    for (guint i = 0; i < transaction->changes->len; i++) {
        const gp_change *change = transaction->changes->pdata[i];
        if (!change->error && change->kind >= GP_CHANGE_DISPATCHER &&
            change->kind <= GP_CHANGE_ROLLBACK)
            g_hash_table_remove(transaction->runtime->failures, change->name);
    }
}

// With the turn, the live model's units stay as they are.
static void announce(const plugin_transaction *transaction, const GPtrArray *warnings) {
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
        if (change->kind == GP_CHANGE_BIND && !change->error)
            gp_device_note_bind(runtime->device, change->name, change->text);
    }
    GP_EACH_VALUE(const gp_slot, slot, runtime->model->slots) {
        if (slot->pinned)
            gp_emit(runtime, PLUGIN_EVENT_INLINED, slot->name, "the slot %s runs inlined",
                    slot->name);
    }
    if (runtime->device->live->number > 1)
        gp_emit(runtime, PLUGIN_EVENT_COMMITTED, NULL, "generation %" G_GUINT64_FORMAT " is live",
                runtime->device->live->number);
}

gboolean gp_stage_commit(plugin_transaction *transaction, GError **error) {
    plugin_runtime *runtime = transaction->runtime;
    gp_device *device = runtime->device;
    if (!transaction->differs) {
        clear_failures(transaction);
        return TRUE;
    }
    const gint64 start = g_get_monotonic_time();
    g_autoptr(GPtrArray) warnings = gp_strings_new();
    gp_gate_lock(device);
    g_mutex_lock(&runtime->lock);
    // A rebind can overtake a promotion, which then has nothing to say.
    const gboolean overtaken =
        transaction->origin == GP_FROM_INLINER && transaction->revision != runtime->revision;
    const gboolean live = !overtaken && gp_draft_catch_up(transaction, error) &&
                          gp_hand_over(transaction, warnings, error);
    if (live)
        install(transaction);
    g_mutex_unlock(&runtime->lock);
    gp_gate_unlock(device);
    transaction->timings.commit = gp_ms_since(start);
    gp_transaction_resume(transaction);
    if (!live)
        return overtaken;

    g_mutex_lock(&runtime->lock);
    runtime->timings = transaction->timings;
    g_mutex_unlock(&runtime->lock);
    clear_failures(transaction);
    announce(transaction, warnings);
    gp_watcher_wake(runtime, TRUE);
    return TRUE;
}
