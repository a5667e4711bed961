// The one path from changes to a live generation:
//
//     |------------------- prepare -------------------|   |-------------- commit --------------|
//     compile -> apply -> link -> twins -> trial -> load -> record -> check -> publish -> announce
//
// A draft with no new code goes from apply straight to the record. For any other, persistent
// kernels are parked around the load and the publish, and no event is sent meanwhile. If the two
// follow each other at once, the record comes before both, so that no pause waits for a disk.
#include "transaction/pipeline.h"

#include "base/thread.h"
#include "base/trace.h"
#include "model/plan.h"
#include "transaction/failures.h"
#include "transaction/inlined_form.h"
#include "transaction/restore.h"
#include "transaction/stages.h"

static gboolean timed(gboolean (*stage)(plugin_transaction *, GError **), double *milliseconds,
                      plugin_transaction *transaction, GError **error) {
    const gint64 start = g_get_monotonic_time();
    const gboolean done = stage(transaction, error);
    *milliseconds += gp_ms_since(start);
    return done;
}

// Links the draft, unless it is an inlined form. That was linked before its transaction took the
// right to prepare, so that its slow link held up no other.
static gboolean link_draft(plugin_transaction *transaction, GError **error) {
    GP_TRACE_SCOPE("link", NULL);
    gp_inlined_form *form = gp_inlined_form_of(transaction);
    if (!form)
        return gp_stage_link(transaction, error);
    transaction->image = g_steal_pointer(&form->image);
    // Commits with no new code may have added slots since.
    gp_image_set_slots(transaction->image, gp_plan_slots(transaction->image, transaction->draft));
    transaction->timings.link += form->link_ms;
    return TRUE;
}

static gboolean try_draft(plugin_transaction *transaction, GError **error) {
    gp_timings *timings = &transaction->timings;
    if (!timed(gp_stage_apply, &timings->link, transaction, error))
        return FALSE;
    return !transaction->new_code ||
           (timed(link_draft, &timings->link, transaction, error) &&
            timed(gp_stage_twins, &timings->compile, transaction, error) &&
            timed(gp_stage_trial, &timings->trial, transaction, error));
}

// Starts over whenever an optional change is to blame, or a unit has been compiled to fit.
static gboolean make_draft(plugin_transaction *transaction, GError **error) {
    for (;;) {
        const guint left_out = gp_count_left_out(transaction);
        g_autoptr(GError) failure = NULL;
        if (try_draft(transaction, &failure))
            return TRUE;
        if (failure && gp_count_left_out(transaction) == left_out) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return FALSE;
        }
    }
}

// All of prepare that comes before the load.
static gboolean build(plugin_transaction *transaction, GError **error) {
    GP_TRACE_SCOPE("prepare", NULL);
    gp_add_waiting_changes(transaction);
    const gboolean built =
        timed(gp_stage_compile, &transaction->timings.compile, transaction, error) &&
        gp_skip_overruled_changes(transaction, error) && make_draft(transaction, error);
    gp_record_failed_changes(transaction);
    return built;
}

static void discard_generation(plugin_transaction *transaction) {
    gp_device *device = transaction->runtime->device;
    if (transaction->generation)
        device->ops->discard(device, g_steal_pointer(&transaction->generation));
}

// Builds a draft again once it has gone stale. What was compiled and tried still holds.
static gboolean rebuild(plugin_transaction *transaction, GError **error) {
    const guint left_out = gp_count_left_out(transaction);
    discard_generation(transaction);
    const gboolean built = make_draft(transaction, error);
    if (!built || gp_count_left_out(transaction) != left_out)
        gp_record_failed_changes(transaction);
    return built;
}

static void resume(plugin_transaction *transaction) {
    gp_device *device = transaction->runtime->device;
    if (transaction->new_code)
        transaction->timings.pause += gp_device_resume(device);
}

// Loads the image, unless that has been done. After a success, resume() has to follow.
static gboolean park_and_load(plugin_transaction *transaction, GError **error) {
    gp_device *device = transaction->runtime->device;
    if (!gp_queue_check_open(transaction->runtime, error))
        return FALSE;
    if (!transaction->new_code)
        return TRUE;
    GP_TRACE_SCOPE("load", NULL);
    const gint64 start = g_get_monotonic_time();
    if (!gp_device_park(device, error))
        return FALSE;
    if (transaction->generation)
        return TRUE;
    transaction->generation =
        device->ops->load(device, g_steal_pointer(&transaction->image), error);
    transaction->timings.load += gp_ms_since(start);
    if (!transaction->generation)
        resume(transaction);
    return transaction->generation != NULL;
}

// The end of a prepare whose commit does not follow at once.
static gboolean load(plugin_transaction *transaction, GError **error) {
    if (!park_and_load(transaction, error))
        return FALSE;
    resume(transaction);
    transaction->hash = gp_model_hash(transaction->draft);
    return TRUE;
}

// A transaction that was not prepared on its own is loaded here, so that kernels park only once.
static gp_fit load_and_commit(plugin_transaction *transaction, GPtrArray *warnings,
                              GError **error) {
    if (!park_and_load(transaction, error))
        return GP_FIT_FAILED;
    const GPtrArray *changes = transaction->changes;
    GP_TRACE_SCOPE("commit",
                   changes->len == 1 ? ((const gp_change *)changes->pdata[0])->name : NULL);
    const gp_fit fit = gp_stage_commit(transaction, warnings, error);
    resume(transaction);
    return fit;
}

static gp_fit publish(plugin_transaction *transaction, GError **error) {
    if (!gp_device_check_fault(transaction->runtime->device, error) ||
        !gp_queue_check_open(transaction->runtime, error) ||
        !timed(gp_stage_record, &transaction->timings.record, transaction, error))
        return GP_FIT_FAILED;
    g_autoptr(GPtrArray) warnings = gp_strings_new();
    const gp_fit fit = load_and_commit(transaction, warnings, error);
    gp_stage_settle(transaction, fit == GP_FIT_OK, warnings);
    if (fit == GP_FIT_OK)
        gp_stage_announce(transaction, warnings);
    return fit;
}

// Undoes a prepare, and gives up the right to it. `failure` may be NULL.
static void reopen(plugin_transaction *transaction, const GError *failure) {
    if (failure && transaction->state != GP_STATE_OPEN)
        gp_record_failure(transaction, failure);
    discard_generation(transaction);
    gp_transaction_reset(transaction);
    gp_queue_leave(transaction);
}

static void end(plugin_transaction *transaction, gp_outcome outcome, const GError *failure) {
    reopen(transaction, failure);
    gp_transaction_free(transaction, outcome, failure);
}

static gboolean end_commit(plugin_transaction *transaction, gboolean committed, GError **error) {
    end(transaction, committed ? GP_OUTCOME_COMMITTED : GP_OUTCOME_FAILED, *error);
    return committed;
}

// Takes the right to prepare.
static gboolean begin(plugin_transaction *transaction, gp_priority priority, GError **error) {
    plugin_transaction *superseded = NULL;
    if (!gp_device_check_fault(transaction->runtime->device, error) ||
        !gp_queue_enter(transaction, priority, &superseded, error))
        return FALSE;
    if (superseded)
        end(superseded, GP_OUTCOME_SUPERSEDED, NULL);
    return TRUE;
}

gboolean gp_transaction_prepare(plugin_transaction *transaction, GError **error) {
    const gboolean prepared = transaction->state == GP_STATE_PREPARED ||
                              (begin(transaction, GP_FOREGROUND, error) &&
                               build(transaction, error) && load(transaction, error));
    if (prepared)
        gp_queue_advance(transaction, GP_STATE_PREPARED);
    else
        reopen(transaction, *error);
    return prepared;
}

// The program may have compared a prepared transaction's hash with other processes'.
static gboolean check_as_agreed(const plugin_transaction *transaction, const gp_digest *agreed,
                                GError **error) {
    return !*agreed->text || g_str_equal(agreed->text, gp_model_hash(transaction->draft).text) ||
           gp_fail(error, PLUGIN_ERROR_CONFLICT,
                   "the code has changed while this prepared transaction waited for a hold to end; "
                   "prepare it again");
}

static gboolean commit(plugin_transaction *transaction, gp_priority priority, GError **error) {
    const gp_digest agreed =
        transaction->state == GP_STATE_OPEN ? (gp_digest){""} : transaction->hash;
    for (;;) {
        if (transaction->state == GP_STATE_OPEN &&
            !(begin(transaction, priority, error) && build(transaction, error) &&
              check_as_agreed(transaction, &agreed, error)))
            return end_commit(transaction, FALSE, error);
        if (gp_queue_begin_commit(transaction, error))
            break;
        if (*error)
            return end_commit(transaction, FALSE, error);
        // It is held, and gives way. An inlined form cannot be linked twice, so a new one is built.
        if (gp_inlined_form_of(transaction)) {
            end(transaction, GP_OUTCOME_SUPERSEDED, NULL);
            return TRUE;
        }
        reopen(transaction, NULL);
    }
    gp_fit fit = publish(transaction, error);
    while (fit == GP_FIT_STALE && rebuild(transaction, error))
        fit = publish(transaction, error);
    return end_commit(transaction, fit == GP_FIT_OK, error);
}

gboolean gp_transaction_commit(plugin_transaction *transaction, GError **error) {
    return commit(transaction, GP_FOREGROUND, error);
}

gboolean gp_commit_change(plugin_runtime *runtime, gp_change *change, GError **error) {
    plugin_transaction *transaction = gp_transaction_new(runtime);
    g_ptr_array_add(transaction->changes, change);
    return commit(transaction, GP_FOREGROUND, error);
}

// Submitted changes pile up in one transaction, so that each may build on those before it.
static gboolean prepare_submitted(plugin_transaction *transaction, gp_priority priority,
                                  GError **error) {
    if (!begin(transaction, priority, error))
        return FALSE;
    if (!transaction->on_end)
        gp_queue_inherit(transaction);
    // A background transaction has no changes of its own, so its failure is the inherited ones'.
    if (priority == GP_BACKGROUND)
        transaction->inherited = 0;
    if (!build(transaction, error) || !load(transaction, error))
        return FALSE;
    transaction->inherited = 0;
    return TRUE;
}

gboolean gp_transaction_submit(plugin_transaction *transaction, gp_priority priority,
                               gboolean *pending, GError **error) {
    *pending = FALSE;
    if (!transaction->runtime->options.manual_commit)
        return commit(transaction, priority, error);
    if (transaction->state == GP_STATE_OPEN && !prepare_submitted(transaction, priority, error))
        return end_commit(transaction, FALSE, error);
    // The program is not asked to commit a transaction that changes nothing.
    while (!transaction->differs) {
        const gp_fit fit = publish(transaction, error);
        if (fit != GP_FIT_STALE || !rebuild(transaction, error) || !load(transaction, error))
            return end_commit(transaction, fit == GP_FIT_OK, error);
    }
    *pending = TRUE;
    gp_queue_advance(transaction, GP_STATE_PENDING);
    return TRUE;
}

void gp_transaction_drop(plugin_transaction *transaction) {
    end(transaction, GP_OUTCOME_DROPPED, NULL);
}
