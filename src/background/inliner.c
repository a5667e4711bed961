#include "background/inliner.h"

#include "base/thread.h"
#include "transaction/inlined_form.h"
#include "transaction/pipeline.h"

struct gp_inliner {
    plugin_runtime *runtime;
    GThread *thread; // under the runtime's lock
};

// An inlined form that has been handed to a transaction.
typedef struct submitted_form {
    plugin_runtime *runtime;
    guint64 revision;
} submitted_form;

// Gives each marked slot of the live model that is still waiting the reason that it has in `built`,
// which may be NULL, or else `otherwise`. Does nothing once `revision` is out of date.
static void record_reasons(plugin_runtime *runtime, guint64 revision, const gp_model *built,
                           const char *otherwise) {
    GP_LOCK_SCOPE(&runtime->lock);
    if (revision != runtime->inlining_revision)
        return;
    GP_EACH_VALUE(gp_slot, slot, runtime->model->slots) {
        const gp_slot *same = built ? gp_model_slot(built, slot->number) : NULL;
        if (slot->wants_inline && !slot->pinned && !slot->reason)
            gp_slot_set(&slot->reason, same && same->reason ? same->reason : otherwise);
    }
}

static void on_end(void *data, gp_outcome outcome, const GError *failure) {
    g_autofree submitted_form *form = data;
    plugin_runtime *runtime = form->runtime;
    if (outcome == GP_OUTCOME_DROPPED || outcome == GP_OUTCOME_FAILED)
        record_reasons(runtime, form->revision, NULL,
                       failure ? failure->message : "the program dropped its inlined form");
    GP_LOCK_SCOPE(&runtime->lock);
    if (outcome == GP_OUTCOME_SUPERSEDED && form->revision == runtime->inlining_revision)
        gp_invalidate_inlining(runtime);
}

static void warn_of_reasons(plugin_runtime *runtime, const gp_model *built) {
    GP_EACH_VALUE(const gp_slot, slot, built->slots) {
        if (slot->reason && slot->target)
            gp_emit(runtime, PLUGIN_EVENT_WARNING, slot->name,
                    "warning: the slot %s stays on the table: %s", slot->name, slot->reason);
    }
}

// Builds and submits an inlined form of the live model. Returns the revision that it was built for.
static guint64 build_and_submit(plugin_runtime *runtime) {
    g_autoptr(gp_change) change = gp_inlined_form_build(runtime);
    const gp_inlined_form *form = change->form;
    const submitted_form submitted = {runtime, form->revision};
    record_reasons(runtime, form->revision, form->model, NULL);
    warn_of_reasons(runtime, form->model);
    if (!form->image)
        return submitted.revision;

    plugin_transaction *transaction = gp_transaction_new(runtime);
    g_ptr_array_add(transaction->changes, g_steal_pointer(&change));
    transaction->on_end = on_end;
    transaction->data = g_memdup2(&submitted, sizeof submitted);
    g_autoptr(GError) failure = NULL;
    gboolean pending = FALSE;
    gp_transaction_submit(transaction, GP_BACKGROUND, &pending, &failure);
    if (gp_error_status(failure) == PLUGIN_ERROR_FAULT)
        gp_emit_error(runtime, NULL, failure);
    return submitted.revision;
}

static gboolean has_work(const plugin_runtime *runtime) {
    return runtime->built_revision != runtime->inlining_revision;
}

static void *run(void *data) {
    plugin_runtime *runtime = data;
    gp_mutex_lock(&runtime->lock);
    while (!runtime->stopping) {
        if (!has_work(runtime)) {
            g_cond_wait(&runtime->changed, &runtime->lock.mutex);
            continue;
        }
        gp_mutex_unlock(&runtime->lock);
        const guint64 revision = build_and_submit(runtime);
        gp_mutex_lock(&runtime->lock);
        runtime->built_revision = MAX(runtime->built_revision, revision);
        g_cond_broadcast(&runtime->changed);
    }
    gp_mutex_unlock(&runtime->lock);
    return NULL;
}

// Starts the inlining thread on first use. Needs the runtime's lock. If the thread cannot start,
// that becomes each marked slot's reason.
static gboolean start_if_needed(gp_inliner *inliner, GError **error) {
    plugin_runtime *runtime = inliner->runtime;
    if (inliner->thread || runtime->stopping || !has_work(runtime))
        return TRUE;
    GError *failure = NULL;
    inliner->thread = gp_thread_new("gpuplug-inline", run, runtime, &failure);
    GP_EACH_VALUE(gp_slot, slot, runtime->model->slots) {
        gp_slot_set(&slot->reason, failure && slot->wants_inline ? failure->message : NULL);
    }
    if (failure)
        g_propagate_prefixed_error(error, failure, "cannot inline: ");
    return !failure;
}

// Every rebind comes here, so the lock is taken only when a form is wanted.
static void on_notice(void *data, gp_notice notice) {
    gp_inliner *inliner = data;
    if (notice != GP_NOTICE_MODEL || !has_work(inliner->runtime))
        return;
    GP_LOCK_SCOPE(&inliner->runtime->lock);
    start_if_needed(inliner, NULL);
}

gp_inliner *gp_inliner_new(plugin_runtime *runtime) {
    gp_inliner *inliner = g_new0(gp_inliner, 1);
    inliner->runtime = runtime;
    gp_subscribe(runtime, on_notice, inliner);
    return inliner;
}

void gp_inliner_join(gp_inliner *inliner) {
    if (inliner)
        g_clear_pointer(&inliner->thread, g_thread_join);
}

void gp_inliner_free(gp_inliner *inliner) {
    g_free(inliner);
}

gboolean gp_inliner_wait(gp_inliner *inliner, GError **error) {
    plugin_runtime *runtime = inliner->runtime;
    const gint64 since = g_get_monotonic_time();
    GP_LOCK_SCOPE(&runtime->lock);
    while (has_work(runtime) && !gp_queue_blocks_background(runtime)) {
        if (!start_if_needed(inliner, error) || !gp_queue_wait(runtime, since, error))
            return FALSE;
    }
    return TRUE;
}
