#include "live/report.h"

#include "base/snapshot.h"
#include "live/problems.h"
#include "state/state.h"
#include "toolchain/compile.h"
#include "transaction/queue.h"

static const plugin_pair *list_variables(plugin_report *report, const gp_unit *unit) {
    GArray *pairs = gp_snapshot_pairs_new();
    for (guint i = 0; unit && i < unit->object->variables->len; i++) {
        const gp_variable *variable = &g_array_index(unit->object->variables, gp_variable, i);
        g_autofree char *type = gp_shape_describe(&variable->shape);
        if (variable->nameable)
            gp_snapshot_add_pair(report, pairs, variable->name, type);
    }
    return gp_snapshot_pairs(report, pairs);
}

static const plugin_info *describe(plugin_report *report, const plugin_runtime *runtime,
                                   const char *name, GHashTable *missing) {
    const gp_unit *unit = g_hash_table_lookup(runtime->model->units, name);
    const gp_history *history = g_hash_table_lookup(runtime->model->histories, name);
    const gp_version *version =
        history ? gp_history_find(history, history->live ? history->live : history->held) : NULL;
    const gp_failure *failure = g_hash_table_lookup(runtime->failures, name);
    plugin_info info = {
        .name = gp_snapshot_text(report, name),
        .path = gp_snapshot_text(report, unit      ? gp_unit_path(unit)
                                         : version ? version->archive->path
                                         : failure ? failure->path
                                                   : NULL),
        .previous_version = history ? history->previous : 0,
        .held_version = history ? history->held : 0,
        .error_time = failure ? failure->time : 0,
        .missing = unit && g_hash_table_contains(missing, name),
        .error = gp_snapshot_text(report, failure ? failure->message : NULL),
        .variables = list_variables(report, unit),
    };
    if (unit) {
        info.dispatcher = unit->source->dispatcher;
        info.version = unit->version;
        info.hash = gp_snapshot_text(report, unit->hash.text);
        info.compile_ms = unit->compile_ms;
        info.cached = unit->cached;
        info.compiler = gp_compiler_of(unit->object);
        info.compiler_reason = gp_snapshot_text(report, unit->object->compiler_reason);
    }
    return gp_snapshot_own(report, g_memdup2(&info, sizeof info));
}

static void add_name(void *name, G_GNUC_UNUSED void *value, void *names) {
    g_hash_table_add(names, name);
}

static void list_plugins(plugin_report *report, const plugin_runtime *runtime) {
    g_autoptr(GHashTable) missing = g_hash_table_new(g_str_hash, g_str_equal);
    GP_EACH_VALUE(const GPtrArray, gone, runtime->missing) {
        for (guint i = 0; i < gone->len; i++)
            g_hash_table_add(missing, gone->pdata[i]);
    }
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    GP_EACH_VALUE(const gp_unit, unit, runtime->model->units) {
        if (!unit->source->ours)
            g_hash_table_add(names, unit->source->name);
    }
    g_hash_table_foreach(runtime->model->histories, add_name, names);
    g_hash_table_foreach(runtime->failures, add_name, names);
    g_autoptr(GPtrArray) sorted = gp_sorted_values(names);
    const plugin_info **infos =
        gp_snapshot_own(report, g_new0(const plugin_info *, sorted->len + 1));
    for (guint i = 0; i < sorted->len; i++)
        infos[i] = describe(report, runtime, sorted->pdata[i], missing);
    report->plugin_count = sorted->len;
    report->plugins = infos;
}

static plugin_report *describe_inherited(plugin_report *report, const plugin_runtime *runtime) {
    static const plugin_info *const none[] = {NULL};
    static const plugin_problem *const no_problems[] = {NULL};
    plugin_error *refusal = NULL;
    gp_refuse_inherited(&refusal);
    *report = (plugin_report){
        .device = runtime->device->kind,
        .device_name = gp_snapshot_text(report, runtime->device->name),
        .architecture = gp_snapshot_text(report, runtime->toolchain->architecture),
        .hash = "",
        .last_error = plugin_error_message(refusal),
        .plugins = none,
        .problems = no_problems,
    };
    return report;
}

static void describe_own(plugin_report *report, plugin_runtime *runtime) {
    const gp_state *state = runtime->state;
    const gp_timings *total = &runtime->total_timings;
    GP_LOCK_SCOPE(&runtime->lock);
    const gp_device *device = runtime->device;
    const GError *fault = device->fault;
    *report = (plugin_report){
        .device = device->kind,
        .device_name = gp_snapshot_text(report, device->name),
        .architecture = gp_snapshot_text(report, runtime->toolchain->architecture),
        .generation = runtime->generation,
        .hash = gp_snapshot_text(report, gp_model_hash(runtime->model).text),
        .generations_loaded = device->generations_loaded,
        .pending = gp_queue_pending(runtime) != NULL,
        .last_error = gp_snapshot_text(report, runtime->last_error.message),
        .fault = gp_snapshot_text(report, fault ? fault->message : NULL),
        .compile_ms = runtime->timings.compile,
        .link_ms = runtime->timings.link,
        .trial_ms = runtime->timings.trial,
        .load_ms = runtime->timings.load,
        .commit_ms = runtime->timings.commit,
        .pause_ms = runtime->timings.pause,
        .last_error_time = runtime->last_error.time,
        .last_error_mended = runtime->last_error.mended,
        .state_directory = gp_snapshot_text(report, state ? gp_state_directory(state) : NULL),
        .record_ms = runtime->timings.record,
        .failed_changes = runtime->failed_changes,
        .total_compile_ms = total->compile,
        .total_link_ms = total->link,
        .total_trial_ms = total->trial,
        .total_load_ms = total->load,
        .total_record_ms = total->record,
        .total_commit_ms = total->commit,
        .total_pause_ms = total->pause,
    };
    list_plugins(report, runtime);
}

plugin_report *gp_report_runtime(plugin_runtime *runtime) {
    plugin_report *report = gp_snapshot_new(sizeof *report);
    if (gp_is_inherited(runtime))
        return describe_inherited(report, runtime);
    describe_own(report, runtime);
    gp_list_problems(runtime, report);
    return report;
}
