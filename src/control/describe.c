#include "control/describe.h"

static void put_text(json_t *object, const char *key, const char *text) {
    json_object_set_new(object, key, gp_json_text(text));
}

static void put_count(json_t *object, const char *key, uint64_t count) {
    json_object_set_new(object, key, json_integer((json_int_t)count));
}

static void put_flag(json_t *object, const char *key, bool flag) {
    json_object_set_new(object, key, json_boolean(flag));
}

static void put_pairs(json_t *object, const char *key, const plugin_pair *pairs) {
    json_t *members = json_object();
    for (; pairs && pairs->name; pairs++) {
        g_autofree char *name = g_utf8_make_valid(pairs->name, -1);
        put_text(members, name, pairs->value);
    }
    json_object_set_new(object, key, members);
}

static json_t *describe_slot(const plugin_slot_info *info, unsigned version) {
    static const char *const kinds[] = {[PLUGIN_SLOT_FUNCTION] = "function",
                                        [PLUGIN_SLOT_NAMED] = "named",
                                        [PLUGIN_SLOT_INSTANCE] = "instance"};
    static const char *const forms[] = {[PLUGIN_FORM_TABLE] = "table",
                                        [PLUGIN_FORM_PROMOTING] = "promoting",
                                        [PLUGIN_FORM_INLINED] = "inlined"};
    json_t *slot = json_object();
    put_text(slot, "name", info->name);
    put_count(slot, "slot", info->slot);
    put_text(slot, "kind", kinds[info->kind]);
    put_text(slot, "interface", info->interface);
    put_text(slot, "target", info->target);
    put_text(slot, "form", forms[info->form]);
    put_text(slot, "reason", info->reason);
    put_text(slot, "plugin", info->plugin);
    put_count(slot, "version", version);
    put_pairs(slot, "parameters", info->parameters);
    put_count(slot, "registers", info->registers);
    put_count(slot, "stack_bytes", info->stack_bytes);
    put_count(slot, "spill_bytes", info->spill_bytes);
    put_flag(slot, "recursive", info->recursive);
    return slot;
}

static json_t *describe_list(const plugin_slot_list *list, const plugin_report *report,
                             gboolean with_functions) {
    g_autoptr(GHashTable) plugins = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < report->plugin_count; i++)
        g_hash_table_insert(plugins, (char *)report->plugins[i]->name, (void *)report->plugins[i]);
    json_t *slots = json_array();
    for (size_t i = 0; list && i < list->count; i++) {
        const plugin_slot_info *info = list->slots[i];
        const plugin_info *owner = info->plugin ? g_hash_table_lookup(plugins, info->plugin) : NULL;
        if (with_functions || info->kind != PLUGIN_SLOT_FUNCTION)
            json_array_append_new(slots, describe_slot(info, owner ? owner->version : 0));
    }
    return slots;
}

json_t *gp_describe_slots(plugin_runtime *runtime, const char *interface, json_t **failure) {
    plugin_error *error = NULL;
    g_autoptr(plugin_slot_list) list = NULL;
    plugin_list(runtime, interface, &list, &error);
    if (!gp_relay(error, failure))
        return NULL;
    g_autoptr(plugin_report) report = plugin_inspect(runtime);
    return gp_reply(json_pack("{so so}", "architecture", gp_json_text(report->architecture),
                              "slots", describe_list(list, report, TRUE)));
}

static json_t *describe_plugin(const plugin_info *info) {
    json_t *plugin = json_object();
    put_text(plugin, "name", info->name);
    put_text(plugin, "path", info->path);
    put_flag(plugin, "dispatcher", info->dispatcher);
    put_count(plugin, "version", info->version);
    put_count(plugin, "previous_version", info->previous_version);
    put_text(plugin, "hash", info->hash);
    json_object_set_new(plugin, "compile_ms", gp_json_number(info->compile_ms));
    put_flag(plugin, "cached", info->cached);
    put_text(plugin, "compiler", info->compiler);
    put_text(plugin, "compiler_reason", info->compiler_reason);
    put_flag(plugin, "missing", info->missing);
    put_text(plugin, "error", info->error);
    json_object_set_new(plugin, "error_time", gp_json_time(info->error_time));
    put_count(plugin, "held_version", info->held_version);
    put_pairs(plugin, "variables", info->variables);
    return plugin;
}

static json_t *describe_timings(const plugin_report *report) {
    return json_pack("{sf sf sf sf sf sf sf}", "compile", report->compile_ms, "link",
                     report->link_ms, "trial", report->trial_ms, "load", report->load_ms, "record",
                     report->record_ms, "commit", report->commit_ms, "pause", report->pause_ms);
}

const char *gp_problem_name(plugin_problem_kind kind) {
    static const char *const names[] = {[PLUGIN_PROBLEM_FAILED] = "failed",
                                        [PLUGIN_PROBLEM_MISSING] = "missing",
                                        [PLUGIN_PROBLEM_HELD] = "held",
                                        [PLUGIN_PROBLEM_FAULT] = "fault"};
    return names[kind];
}

static json_t *describe_problems(const plugin_report *report) {
    json_t *problems = json_array();
    for (size_t i = 0; i < report->problem_count; i++) {
        const plugin_problem *problem = report->problems[i];
        json_array_append_new(
            problems, json_pack("{ss so so so}", "kind", gp_problem_name(problem->kind), "subject",
                                gp_json_text(problem->subject), "time", gp_json_time(problem->time),
                                "message", gp_json_text(problem->message)));
    }
    return problems;
}

json_t *gp_describe_health(plugin_runtime *runtime) {
    g_autoptr(plugin_report) report = plugin_inspect(runtime);
    return gp_reply(json_pack("{sb so}", "healthy", !report->problem_count, "problems",
                              describe_problems(report)));
}

json_t *gp_describe_history(plugin_runtime *runtime, const char *name, json_t **failure) {
    plugin_error *error = NULL;
    g_autoptr(plugin_version_list) list = NULL;
    if (plugin_history(runtime, name, &list, &error) != PLUGIN_OK) {
        gp_relay(error, failure);
        return NULL;
    }
    json_t *versions = json_array();
    for (size_t i = 0; i < list->count; i++) {
        const plugin_version_info *info = list->versions[i];
        json_t *version = json_object();
        put_count(version, "version", info->version);
        json_object_set_new(version, "time", gp_json_time(info->time));
        put_text(version, "origin", info->origin);
        put_text(version, "path", info->path);
        put_text(version, "hash", info->hash);
        put_flag(version, "live", info->live);
        put_flag(version, "faulted", info->faulted);
        json_array_append_new(versions, version);
    }
    return gp_reply(json_pack("{so}", "versions", versions));
}

json_t *gp_describe_runtime(plugin_runtime *runtime) {
    g_autoptr(plugin_report) report = plugin_inspect(runtime);
    json_t *state = json_object();
    put_text(state, "device",
             report->device == PLUGIN_DEVICE_GPU   ? "gpu"
             : report->device == PLUGIN_DEVICE_CPU ? "cpu"
                                                   : "none");
    put_text(state, "device_name", report->device_name);
    put_text(state, "architecture", report->architecture);
    put_count(state, "generation", report->generation);
    put_text(state, "hash", report->hash);
    put_count(state, "generations_loaded", report->generations_loaded);
    put_flag(state, "pending", report->pending);
    put_text(state, "last_error", report->last_error);
    json_object_set_new(state, "last_error_time", gp_json_time(report->last_error_time));
    json_object_set_new(state, "last_error_mended", gp_json_time(report->last_error_mended));
    put_text(state, "fault", report->fault);
    put_text(state, "state_directory", report->state_directory);
    json_object_set_new(state, "problems", describe_problems(report));
    json_object_set_new(state, "timings_ms", describe_timings(report));

    json_t *plugins = json_array();
    for (size_t i = 0; i < report->plugin_count; i++)
        json_array_append_new(plugins, describe_plugin(report->plugins[i]));
    json_object_set_new(state, "plugins", plugins);

    // After a fault there may be no list, and "fault" says why.
    g_autoptr(plugin_slot_list) list = NULL;
    plugin_list(runtime, NULL, &list, NULL);
    json_object_set_new(state, "bindings", describe_list(list, report, FALSE));
    return gp_reply(state);
}
