#include "live/problems.h"

#include "base/snapshot.h"
#include "state/keys.h"
#include "state/state.h"

typedef struct lister {
    plugin_report *report;
    GPtrArray *problems;
} lister;

static void add(const lister *l, plugin_problem_kind kind, const char *subject, gint64 time,
                const char *message) {
    const plugin_problem problem = {kind, gp_snapshot_text(l->report, subject),
                                    gp_snapshot_text(l->report, message), time};
    g_ptr_array_add(l->problems, gp_snapshot_own(l->report, g_memdup2(&problem, sizeof problem)));
}

static void add_held_unit(const lister *l, const gp_model *model, const gp_history *history) {
    const char *name = gp_history_find(history, history->held)->archive->name;
    g_autofree char *serving = g_hash_table_contains(model->units, name)
                                   ? g_strdup_printf("version %u serves", history->live)
                                   : g_strdup("no version serves");
    g_autofree char *message = g_strdup_printf(
        "%s version %u is held back, as the likeliest cause of a fault, and %s; edit it, or use "
        "'gpuplug ctl release %s'",
        name, history->held, serving, name);
    add(l, PLUGIN_PROBLEM_HELD, name, history->held_since, message);
}

static void add_from_runtime(const lister *l, plugin_runtime *runtime) {
    GP_LOCK_SCOPE(&runtime->lock);
    const GError *fault = runtime->device->fault;
    if (fault)
        add(l, PLUGIN_PROBLEM_FAULT, runtime->device->name, runtime->device->fault_time,
            fault->message);
    GHashTableIter failures;
    void *name = NULL;
    const gp_failure *failure = NULL;
    for (g_hash_table_iter_init(&failures, runtime->failures);
         g_hash_table_iter_next(&failures, &name, (void **)&failure);)
        add(l, PLUGIN_PROBLEM_FAILED, name, failure->time, failure->message);
    GP_EACH_VALUE(const GPtrArray, troubles, runtime->troubles) {
        for (guint i = 0; i < troubles->len; i++) {
            const gp_trouble *trouble = troubles->pdata[i];
            add(l, trouble->missing ? PLUGIN_PROBLEM_MISSING : PLUGIN_PROBLEM_FAILED, trouble->path,
                trouble->time, trouble->message);
        }
    }
    GP_EACH_VALUE(const gp_history, history, runtime->model->histories) {
        if (history->held)
            add_held_unit(l, runtime->model, history);
    }
}

static void add_held_settings(const lister *l, gp_state *state) {
    json_auto_t *held = gp_state_held(state);
    for (void *i = json_object_iter(held); i; i = json_object_iter_next(held, i)) {
        const char *key = json_object_iter_key(i);
        const json_t *entry = json_object_iter_value(i);
        g_autofree char *to = gp_json_decode_at(entry, "to");
        if (!gp_is_setting_key(key) || !to)
            continue;
        g_autofree char *name = gp_text_decode(strchr(key, '/') + 1);
        g_autofree char *message = g_strdup_printf(
            "the change of the %.*s %s to %.200s is held back, as the likeliest cause of a fault; "
            "change it again, or use 'gpuplug ctl release %s'",
            (int)strcspn(key, "/"), key, name, to, name);
        add(l, PLUGIN_PROBLEM_HELD, name, gp_json_integer_at(entry, "time"), message);
    }
}

static int by_subject(const void *a, const void *b) {
    return strcmp((*(const plugin_problem *const *)a)->subject,
                  (*(const plugin_problem *const *)b)->subject);
}

void gp_list_problems(plugin_runtime *runtime, plugin_report *report) {
    const lister l = {report, g_ptr_array_new()};
    add_from_runtime(&l, runtime);
    if (runtime->state)
        add_held_settings(&l, runtime->state);
    g_ptr_array_sort(l.problems, by_subject);
    report->problem_count = l.problems->len;
    g_ptr_array_add(l.problems, NULL);
    report->problems = gp_snapshot_own(report, g_ptr_array_free(l.problems, FALSE));
}
