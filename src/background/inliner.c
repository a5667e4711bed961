#include "background/inliner.h"

#include "base/error.h"
#include "base/thread.h"
#include "transaction/inlining.h"
#include "transaction/transaction.h"

// Copies the reasons to the live model. `otherwise` is for the slots that were to be pinned.
static void settle(plugin_runtime *runtime, guint64 revision, const gp_model *draft,
                   const char *otherwise) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&runtime->lock);
    if (revision != runtime->revision)
        return;
    GP_EACH_VALUE(gp_slot, slot, runtime->model->slots) {
        const gp_slot *built = draft ? gp_model_slot(draft, slot->number) : NULL;
        if (slot->wants_inline && !slot->pinned && !slot->reason)
            gp_slot_set(&slot->reason, built && built->reason ? built->reason : otherwise);
    }
}

static void on_end(plugin_transaction *transaction, gp_outcome outcome) {
    plugin_runtime *runtime = transaction->runtime;
    if (outcome == GP_OUTCOME_DROPPED)
        settle(runtime, transaction->revision, NULL, "the program dropped its inlined form");
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&runtime->lock);
    if (outcome == GP_OUTCOME_SUPERSEDED && transaction->revision == runtime->revision)
        gp_inliner_restart(runtime);
}

static void warn_of_reasons(plugin_runtime *runtime, const gp_model *draft) {
    GP_EACH_VALUE(const gp_slot, slot, draft->slots) {
        if (slot->reason && slot->target)
            gp_emit(runtime, PLUGIN_EVENT_WARNING, slot->name,
                    "warning: the slot %s stays on the table: %s", slot->name, slot->reason);
    }
}

// Takes the draft.
static void promote(plugin_runtime *runtime, gp_model *draft, guint64 revision) {
    plugin_transaction *transaction = plugin_transaction_new(runtime);
    transaction->origin = GP_FROM_INLINER;
    transaction->background = TRUE;
    transaction->differs = TRUE;
    transaction->revision = revision;
    transaction->draft = draft;
    const gint64 start = g_get_monotonic_time();
    transaction->image = gp_inline_slots(runtime->toolchain, draft);
    transaction->timings.link = gp_ms_since(start);
    settle(runtime, revision, draft, NULL);

    warn_of_reasons(runtime, draft);
    if (!transaction->image) {
        plugin_transaction_drop(transaction);
        return;
    }
    transaction->on_end = on_end;
    g_autoptr(GError) failure = NULL;
    gboolean pending = FALSE;
    if (!gp_transaction_submit(transaction, &pending, &failure))
        settle(runtime, revision, NULL, failure->message);
    if (gp_error_status(failure) == PLUGIN_ERROR_FAULT)
        gp_emit_error(runtime, NULL, failure);
}

static void *run(void *data) {
    plugin_runtime *runtime = data;
    g_mutex_lock(&runtime->lock);
    while (!runtime->stopping) {
        const guint64 revision = runtime->revision;
        if (revision == runtime->settled_revision) {
            g_cond_wait(&runtime->changed, &runtime->lock);
            continue;
        }
        gp_model *draft = gp_model_copy(runtime->model);
        gp_model_index(draft, runtime->builtin, runtime->slot_names->len);
        g_mutex_unlock(&runtime->lock);
        promote(runtime, draft, revision);
        g_mutex_lock(&runtime->lock);
        runtime->settled_revision = MAX(runtime->settled_revision, revision);
        g_cond_broadcast(&runtime->changed);
    }
    g_mutex_unlock(&runtime->lock);
    return NULL;
}

// Needs the lock. If the thread cannot start, that becomes each marked slot's reason.
static void start_thread(plugin_runtime *runtime, GError **error) {
    GError *failure = NULL;
    runtime->inliner = gp_thread_new("gpuplug-inline", run, runtime, &failure);
    GP_EACH_VALUE(gp_slot, slot, runtime->model->slots) {
        gp_slot_set(&slot->reason, failure && slot->wants_inline ? failure->message : NULL);
    }
    if (failure)
        g_propagate_prefixed_error(error, failure, "cannot inline: ");
}

void gp_inliner_restart(plugin_runtime *runtime) {
    gboolean wanted = FALSE;
    GP_EACH_VALUE(gp_slot, slot, runtime->model->slots) {
        wanted |= slot->wants_inline;
        gp_slot_set(&slot->reason, NULL);
    }
    runtime->revision++;
    if (!wanted)
        runtime->settled_revision = runtime->revision;
    else if (!runtime->inliner && !runtime->stopping)
        start_thread(runtime, NULL);
    g_cond_broadcast(&runtime->changed);
}

void gp_inliner_stop(plugin_runtime *runtime) {
    g_clear_pointer(&runtime->inliner, g_thread_join);
}

plugin_status plugin_wait_inlined(plugin_runtime *runtime, plugin_error **error) {
    GP_REQUIRE(runtime != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    GError *failure = NULL;
    g_mutex_lock(&runtime->lock);
    // Another change that waits for the program keeps the inlined form waiting behind it.
    while (runtime->settled_revision != runtime->revision &&
           !(runtime->pending && runtime->pending->origin != GP_FROM_INLINER) && !failure) {
        if (!runtime->inliner && !runtime->stopping)
            start_thread(runtime, &failure);
        else if (runtime->turn_thread == g_thread_self())
            gp_fail(&failure, PLUGIN_ERROR_BUSY,
                    "inlining waits for this thread's prepared transaction");
        else
            g_cond_wait(&runtime->changed, &runtime->lock);
    }
    g_mutex_unlock(&runtime->lock);
    if (!failure)
        gp_device_check_fault(runtime->device, &failure);
    return gp_finish_call(runtime, failure, error);
}
