// The one path from changes to a live generation.
#include "transaction/transaction.h"

#include "base/error.h"
#include "base/thread.h"
#include "transaction/queue.h"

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

plugin_transaction *plugin_transaction_new(plugin_runtime *runtime) {
    if (!runtime)
        return NULL;
    plugin_transaction *transaction = g_new0(plugin_transaction, 1);
    transaction->runtime = runtime;
    if (gp_is_inherited(runtime))
        return transaction; // every call on it is refused
    transaction->changes = gp_changes_new();
    transaction->replacements = g_ptr_array_new_with_free_func(unref_unit_if_any);
    transaction->units = g_ptr_array_new_with_free_func(unref_unit_if_any);
    transaction->authors = g_hash_table_new(g_str_hash, g_str_equal);
    transaction->bound = g_hash_table_new(g_str_hash, g_str_equal);
    transaction->tried = g_hash_table_new(NULL, NULL);
    transaction->assignments = g_array_new(FALSE, FALSE, sizeof(gp_assignment));
    g_array_set_clear_func(transaction->assignments, clear_assignment);
    transaction->fresh_slots = g_ptr_array_new();
    return transaction;
}

gboolean gp_blame(gp_change *change, GError **error) {
    if (!change || !*error)
        return FALSE;
    if (change->origin && strstr((*error)->message, ": error: "))
        gp_error_append(error, "%s: note: the manifest asks for it here", change->origin);
    else if (change->origin)
        g_prefix_error(error, "%s: error: ", change->origin);
    g_clear_error(&change->error);
    change->error = g_error_copy(*error);
    return FALSE;
}

gp_change *gp_author_of(const plugin_transaction *transaction, const char *name) {
    return g_hash_table_lookup(transaction->authors, name);
}

gboolean gp_is_newcomer(const plugin_transaction *transaction, const gp_unit *unit) {
    return !unit->source->ours && gp_author_of(transaction, unit->source->name);
}

gp_unit *gp_copy_unit(plugin_runtime *runtime, const gp_unit *unit) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&runtime->lock);
    return gp_unit_copy(unit);
}

static gboolean timed(gboolean (*stage)(plugin_transaction *, GError **), double *milliseconds,
                      plugin_transaction *transaction, GError **error) {
    const gint64 start = g_get_monotonic_time();
    const gboolean done = stage(transaction, error);
    *milliseconds += gp_ms_since(start);
    return done;
}

static guint count_left_out(const plugin_transaction *transaction) {
    guint count = 0;
    for (guint i = 0; i < transaction->changes->len; i++) {
        const gp_change *change = transaction->changes->pdata[i];
        count += change->optional && change->error;
    }
    return count;
}

// Starts over whenever an optional change is to blame, or a unit has been compiled to fit.
static gboolean build(plugin_transaction *transaction, GError **error) {
    gp_timings *timings = &transaction->timings;
    if (!timed(gp_stage_compile, &timings->compile, transaction, error))
        return FALSE;
    for (;;) {
        const guint left_out = count_left_out(transaction);
        g_autoptr(GError) failure = NULL;
        if (timed(gp_stage_apply, &timings->link, transaction, &failure) &&
            (!transaction->differs ||
             (timed(gp_stage_link, &timings->link, transaction, &failure) &&
              timed(gp_stage_twins, &timings->compile, transaction, &failure) &&
              timed(gp_stage_trial, &timings->trial, transaction, &failure))))
            return TRUE;
        if (failure && count_left_out(transaction) == left_out) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return FALSE;
        }
    }
}

static gboolean park(plugin_transaction *transaction, GError **error) {
    gp_device *device = transaction->runtime->device;
    if (!transaction->parked)
        transaction->parked = device->ops->park(device, error);
    return transaction->parked;
}

void gp_transaction_resume(plugin_transaction *transaction) {
    gp_device *device = transaction->runtime->device;
    if (transaction->parked)
        transaction->timings.pause += device->ops->resume(device);
    transaction->parked = FALSE;
}

static gboolean load(plugin_transaction *transaction, GError **error) {
    gp_device *device = transaction->runtime->device;
    if (park(transaction, error))
        transaction->generation =
            device->ops->load(device, g_steal_pointer(&transaction->image), error);
    return transaction->generation != NULL;
}

static gboolean is_current(const plugin_transaction *transaction, GError **error) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&transaction->runtime->lock);
    return transaction->revision == transaction->runtime->revision ||
           gp_fail(error, PLUGIN_ERROR_BUSY, "the slots have changed since their inlining began");
}

// The caller hears of a failure; this is for whoever asks later, and for the changes left out.
static void record_failures(const plugin_transaction *transaction, const GError *failure) {
    plugin_runtime *runtime = transaction->runtime;
    for (guint i = 0; i < transaction->changes->len; i++) {
        const gp_change *change = transaction->changes->pdata[i];
        if (!change->error || (change->optional && change->kind == GP_CHANGE_UNLOAD))
            continue;
        g_mutex_lock(&runtime->lock);
        if (change->options && (transaction->origin == GP_FROM_WATCH ||
                                g_hash_table_contains(runtime->model->units, change->name))) {
            const gp_failure latest = {g_strdup(change->path), g_strdup(change->error->message),
                                       transaction->origin == GP_FROM_WATCH ? transaction->data
                                                                            : NULL};
            g_hash_table_insert(runtime->failures, g_strdup(change->name),
                                g_memdup2(&latest, sizeof latest));
        }
        g_free(runtime->last_error);
        runtime->last_error = g_strdup(change->error->message);
        g_mutex_unlock(&runtime->lock);
        if (change->optional && gp_error_status(change->error) != change->reported)
            gp_emit_error(runtime, change->name, change->error);
    }
    if (failure && transaction->origin != GP_FROM_INLINER) {
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&runtime->lock);
        g_free(runtime->last_error);
        runtime->last_error = g_strdup(failure->message);
    }
}

// Undoes a prepare. It gives up the turn, unless that was taken from it.
static void unprepare(plugin_transaction *transaction) {
    gp_device *device = transaction->runtime->device;
    gp_transaction_resume(transaction);
    if (transaction->generation)
        device->ops->discard(device, g_steal_pointer(&transaction->generation));
    g_clear_pointer(&transaction->image, gp_image_free);
    g_clear_pointer(&transaction->draft, gp_model_free);
    g_ptr_array_set_size(transaction->units, 0);
    g_hash_table_remove_all(transaction->tried);
    transaction->timings = (gp_timings){0};
    transaction->prepared = FALSE;
    gp_turn_give(transaction);
}

// Leaves the transaction unprepared on failure. `staying` keeps persistent kernels parked for a
// commit that follows at once.
static gboolean prepare(plugin_transaction *transaction, gboolean staying, GError **error) {
    plugin_runtime *runtime = transaction->runtime;
    if (transaction->prepared)
        return TRUE;
    if (!gp_device_check_fault(runtime->device, error) ||
        !(transaction->has_turn || gp_turn_take(transaction, error)))
        return FALSE;
    GError *failure = NULL;
    transaction->prepared =
        (transaction->origin == GP_FROM_INLINER ? is_current(transaction, &failure)
                                                : build(transaction, &failure)) &&
        (!transaction->differs || timed(load, &transaction->timings.load, transaction, &failure));
    if (!staying || failure)
        gp_transaction_resume(transaction);
    if (!staying && !failure)
        transaction->hash = gp_model_hash(transaction->draft);

    record_failures(transaction, failure);
    if (failure) {
        unprepare(transaction);
        g_propagate_error(error, failure);
    }
    return transaction->prepared;
}

void gp_transaction_end(plugin_transaction *transaction, gp_outcome outcome) {
    unprepare(transaction);
    g_ptr_array_unref(transaction->changes);
    if (transaction->on_end)
        transaction->on_end(transaction, outcome);
    g_ptr_array_unref(transaction->replacements);
    g_ptr_array_unref(transaction->units);
    g_hash_table_unref(transaction->authors);
    g_hash_table_unref(transaction->bound);
    g_hash_table_unref(transaction->tried);
    g_array_unref(transaction->assignments);
    g_ptr_array_unref(transaction->fresh_slots);
    g_free(transaction);
}

gboolean gp_transaction_commit(plugin_transaction *transaction, GError **error) {
    plugin_runtime *runtime = transaction->runtime;
    GError *failure = NULL;
    if (prepare(transaction, TRUE, &failure) && gp_device_check_fault(runtime->device, &failure) &&
        (!transaction->differs || park(transaction, &failure)))
        gp_stage_commit(transaction, &failure);
    transaction->failure = failure;
    gp_transaction_end(transaction, failure ? GP_OUTCOME_FAILED : GP_OUTCOME_COMMITTED);
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}

gboolean gp_transaction_submit(plugin_transaction *transaction, gboolean *pending, GError **error) {
    plugin_runtime *runtime = transaction->runtime;
    *pending = FALSE;
    if (!runtime->options.manual_commit)
        return gp_transaction_commit(transaction, error);
    gboolean ready = transaction->has_turn || gp_turn_take(transaction, error);
    // Submitted changes pile up in one transaction, so that each may build on those before it.
    if (ready && transaction->origin == GP_FROM_OUTSIDE && !transaction->prepared)
        gp_turn_inherit(transaction);
    if (transaction->background)
        transaction->inherited = 0; // it has no change of its own to blame
    ready = ready && prepare(transaction, FALSE, error);
    if (!ready) {
        gp_transaction_end(transaction, GP_OUTCOME_FAILED);
        return FALSE;
    }
    transaction->inherited = 0;
    if (!transaction->differs)
        return gp_transaction_commit(transaction, error);
    *pending = TRUE;
    gp_turn_offer(transaction);
    return TRUE;
}

plugin_status plugin_transaction_prepare(plugin_transaction *transaction, plugin_error **error) {
    GP_REQUIRE(transaction != NULL, error);
    GP_REQUIRE_OWN(transaction->runtime, error);
    GError *failure = NULL;
    prepare(transaction, FALSE, &failure);
    return gp_finish_call(transaction->runtime, failure, error);
}

const char *plugin_transaction_hash(const plugin_transaction *transaction) {
    return transaction && transaction->prepared ? transaction->hash.text : NULL;
}

plugin_status plugin_transaction_commit(plugin_transaction *transaction, plugin_error **error) {
    GP_REQUIRE(transaction != NULL, error);
    GP_REQUIRE_OWN(transaction->runtime, error);
    plugin_runtime *runtime = transaction->runtime;
    GError *failure = NULL;
    gp_transaction_commit(transaction, &failure);
    return gp_finish_call(runtime, failure, error);
}

plugin_status plugin_transaction_submit(plugin_transaction *transaction, bool *pending,
                                        plugin_error **error) {
    GP_REQUIRE(transaction != NULL, error);
    GP_REQUIRE_OWN(transaction->runtime, error);
    plugin_runtime *runtime = transaction->runtime;
    GError *failure = NULL;
    gboolean waits = FALSE;
    if (transaction->origin == GP_FROM_PROGRAM)
        transaction->origin = GP_FROM_OUTSIDE;
    gp_transaction_submit(transaction, &waits, &failure);
    if (pending)
        *pending = waits;
    return gp_finish_call(runtime, failure, error);
}

void plugin_transaction_drop(plugin_transaction *transaction) {
    if (transaction && gp_is_inherited(transaction->runtime))
        g_free(transaction);
    else if (transaction)
        gp_transaction_end(transaction, GP_OUTCOME_DROPPED);
}
