#include "live/durable.h"

#include "base/snapshot.h"
#include "live/problems.h"
#include "state/state.h"
#include "transaction/pipeline.h"

void gp_note_fault(void *runtime) {
    const plugin_runtime *faulted = runtime;
    const gp_state *state = faulted->state;
    if (state)
        gp_state_note_fault(state, faulted->operating_launch == faulted->device->launch_count
                                       ? faulted->operating
                                       : NULL);
}

static gboolean check_unused(plugin_runtime *runtime, GError **error) {
    GP_LOCK_SCOPE(&runtime->lock);
    gboolean used = runtime->state || runtime->current || g_hash_table_size(runtime->missing);
    GP_EACH_VALUE(const gp_unit, unit, runtime->model->units)
        used |= !unit->source->dispatcher;
    return !used ||
           gp_fail(error, PLUGIN_ERROR_CONFLICT,
                   "a runtime takes one state directory, before it has any plugin or watch");
}

// The dispatcher that this process has loaded already stands, with its own history.
static void adopt_histories(plugin_runtime *runtime, GHashTable *histories) {
    GP_LOCK_SCOPE(&runtime->lock);
    GHashTableIter each;
    void *name = NULL;
    gp_history *history = NULL;
    for (g_hash_table_iter_init(&each, histories);
         g_hash_table_iter_next(&each, &name, (void **)&history);) {
        if (history->latest > GPOINTER_TO_UINT(g_hash_table_lookup(runtime->versions, name)))
            g_hash_table_insert(runtime->versions, g_strdup(name),
                                GUINT_TO_POINTER(history->latest));
        if (history->versions->len && !g_hash_table_contains(runtime->model->units, name))
            g_hash_table_insert(runtime->model->histories, g_strdup(name),
                                g_atomic_rc_box_acquire(history));
    }
}

static gboolean has_no_unit(void *name, G_GNUC_UNUSED void *history, void *units) {
    return !g_hash_table_contains(units, name);
}

// The watcher may still be looking at the state, so it is freed only with the runtime.
static void abandon(plugin_runtime *runtime) {
    GP_LOCK_SCOPE(&runtime->lock);
    runtime->abandoned_states = g_slist_prepend(runtime->abandoned_states, runtime->state);
    runtime->state = NULL;
    g_hash_table_foreach_remove(runtime->model->histories, has_no_unit, runtime->model->units);
}

static void tell_of_holds(plugin_runtime *runtime) {
    plugin_report *report = gp_snapshot_new(sizeof *report);
    gp_list_problems(runtime, report);
    for (size_t i = 0; i < report->problem_count; i++) {
        const plugin_problem *problem = report->problems[i];
        if (problem->kind == PLUGIN_PROBLEM_HELD)
            gp_emit(runtime, PLUGIN_EVENT_HELD, problem->subject, "%s", problem->message);
    }
    gp_snapshot_free(report);
}

gboolean gp_restore_state(plugin_runtime *runtime, const char *directory, GError **error) {
    if (!gp_check_path(directory, error)) {
        g_prefix_error(error, "the state directory: ");
        return FALSE;
    }
    if (!check_unused(runtime, error))
        return FALSE;
    g_autoptr(GPtrArray) warnings = gp_strings_new();
    g_autoptr(GHashTable) histories = NULL;
    gp_state *state = gp_state_open(directory, runtime->toolchain->limits.state_bytes, &histories,
                                    warnings, error);
    for (guint i = 0; i < warnings->len; i++)
        gp_emit(runtime, PLUGIN_EVENT_WARNING, directory, "%s", (const char *)warnings->pdata[i]);
    if (!state)
        return FALSE;
    adopt_histories(runtime, histories);
    runtime->state = state;
    plugin_transaction *transaction = gp_transaction_new(runtime);
    transaction->restores = TRUE;
    if (!gp_transaction_commit(transaction, error)) {
        gp_error_note(
            error, NULL,
            "this came of restoring the state in %s, of which nothing is lost; without the "
            "last lines of its journal that is an earlier state, and if it is moved aside "
            "the next start is afresh",
            directory);
        abandon(runtime);
        return FALSE;
    }
    tell_of_holds(runtime);
    return TRUE;
}

// NULL while a transaction is under way, since its record could follow this one or precede it.
static gp_model *copy_final_model(plugin_runtime *runtime) {
    GP_LOCK_SCOPE(&runtime->lock);
    if (runtime->current && !gp_queue_pending(runtime))
        return NULL;
    gp_model *copy = gp_model_copy(runtime->model);
    gp_model_index(copy, runtime->builtin, runtime->slot_names->len);
    return copy;
}

void gp_record_at_end(plugin_runtime *runtime) {
    if (!runtime->state || runtime->device->fault)
        return;
    g_autoptr(gp_model) model = copy_final_model(runtime);
    if (!model)
        return;
    g_autoptr(GHashTable) authors = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) warnings = gp_strings_new();
    g_autoptr(GError) failure = NULL;
    if (gp_state_record(runtime->state, &(gp_record){.model = model, .authors = authors}, &failure))
        gp_state_settle(runtime->state, TRUE, warnings);
    else
        gp_strings_add(warnings, "warning: the latest rebinds and values are not kept: %s",
                       failure->message);
    for (guint i = 0; i < warnings->len; i++)
        gp_emit(runtime, PLUGIN_EVENT_WARNING, NULL, "%s", (const char *)warnings->pdata[i]);
}
