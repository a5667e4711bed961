#include "cli/code.h"
#include "cli/commands.h"
#include "cli/loading.h"
#include "cli/log.h"
#include "cli/program.h"
#include "cli/show.h"
#include "control/describe.h"

typedef struct warnings {
    json_t *all;
    gboolean quiet; // for --json
} warnings;

static void on_event(const plugin_event *event, void *data) {
    const warnings *w = data;
    if (event->kind == PLUGIN_EVENT_WARNING)
        json_array_append_new(w->all, gp_json_text(event->message));
    if (event->kind == PLUGIN_EVENT_WARNING ? !w->quiet : event->kind == PLUGIN_EVENT_PROGRESS)
        cli_log_event(event);
}

static void warn(warnings *w, const char *message) {
    on_event(&(plugin_event){.kind = PLUGIN_EVENT_WARNING, .message = message}, w);
}

// Not a warning, since the program may bind them itself.
static void note_empty_slots(const json_t *slots) {
    for (size_t i = 0; i < json_array_size(slots); i++) {
        const json_t *slot = json_array_get(slots, i);
        const char *name = gp_json_string_at(slot, "name");
        if (g_strcmp0(gp_json_string_at(slot, "kind"), "named") == 0 &&
            !gp_json_string_at(slot, "target"))
            cli_log("the slot %s is empty, so calls of it will fail; bind it with 'slots: {%s: "
                    "FUNCTION}' in a manifest, or with plugin_declare_slot()",
                    name, name);
    }
}

static void show_check(const json_t *reply) {
    if (json_array_size(json_object_get(reply, "slots")))
        cli_show_costs(reply);
    const json_t *plugins = json_object_get(reply, "plugins");
    for (size_t i = 0; i < json_array_size(plugins); i++) {
        const json_t *plugin = json_array_get(plugins, i);
        if (gp_json_string_at(plugin, "compiler"))
            cli_log("%s: compiled by %s: %s", gp_json_string_at(plugin, "name"),
                    gp_json_string_at(plugin, "compiler"),
                    gp_json_string_at(plugin, "compiler_reason"));
    }
    note_empty_slots(json_object_get(reply, "slots"));
    cli_log("compiled and linked for %s", gp_json_string_at(reply, "architecture"));
}

static size_t count_programs(const GPtrArray *paths) {
    size_t count = 0;
    for (guint i = 0; i < paths->len; i++)
        count += cli_program_kind_of(paths->pdata[i]) != CLI_NO_PROGRAM;
    return count;
}

static void warn_of_unlinked_programs(const GPtrArray *paths, warnings *w) {
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        if (cli_program_kind_of(path) != CLI_LINKED_PROGRAM || cli_program_takes_plugins(path))
            continue;
        g_autofree char *message = g_strdup_printf(
            "%s: warning: it is not linked with gpuplug-cudart, so it takes no plugins; add "
            "$(pkg-config --libs gpuplug-cudart), or in CMake gpuplug::cudart",
            path);
        warn(w, message);
    }
}

// Describes what has loaded, and writes the files that were asked for.
static json_t *finish_loaded(const cli_arguments *arguments, plugin_runtime *runtime, warnings *w,
                             json_t **failure) {
    json_auto_t *reply = gp_describe_slots(runtime, NULL, failure);
    if (!reply)
        return NULL;
    json_auto_t *state = gp_describe_runtime(runtime);
    json_object_set(reply, "plugins", json_object_get(state, "plugins"));
    g_autoptr(plugin_report) report = plugin_inspect(runtime);
    for (size_t i = 0; i < report->plugin_count; i++) {
        g_autofree char *message =
            report->plugins[i]->version
                ? NULL
                : g_strconcat("warning: a file is left out: ", report->plugins[i]->error, NULL);
        if (message)
            warn(w, message);
    }
    warn_of_unlinked_programs(arguments->words, w);
    if (!json_array_size(json_object_get(reply, "slots")) && !w->quiet &&
        count_programs(arguments->words) < arguments->words->len)
        warn(w, "warning: nothing there exports a function");
    return cli_write_code(arguments, runtime, report, failure) ? g_steal_pointer(&reply) : NULL;
}

static cli_exit check(const cli_arguments *arguments) {
    json_auto_t *all = json_array();
    warnings w = {all, arguments->json};
    // A program compiles for the GPU that it finds, so only that architecture warms its cache.
    const size_t programs = count_programs(arguments->words);
    g_autofree char *architecture =
        programs && !arguments->architecture ? cli_first_gpu_architecture() : NULL;
    const plugin_runtime_options options = {.device = PLUGIN_DEVICE_NONE,
                                            .architecture = architecture,
                                            .on_event = on_event,
                                            .user = &w};
    json_t *failure = NULL;
    plugin_runtime *runtime = NULL;
    const cli_exit status = cli_start(arguments, options, FALSE, &runtime, &failure);
    json_t *reply = status == CLI_SUCCESS ? finish_loaded(arguments, runtime, &w, &failure) : NULL;
    // After this no thread adds a warning.
    plugin_runtime_destroy(runtime);
    if (status == CLI_USAGE)
        return status;
    if (reply && arguments->strict && json_array_size(all)) {
        g_clear_pointer(&reply, json_decref);
        gp_refuse(&failure, PLUGIN_ERROR_CHECK, "--strict allows no warning, and there %s %zu",
                  json_array_size(all) == 1 ? "is" : "are", json_array_size(all));
    }
    reply = reply ? reply : failure;
    if (arguments->json)
        json_object_set(reply, "warnings", all);
    return cli_finish(arguments, reply, show_check);
}

const cli_command cli_check = {
    .name = "check",
    .run = check,
    .groups = CLI_LOAD | CLI_ARCH | CLI_CHECK | CLI_JSON,
    .synopsis = "PATH... [OPTION...]",
    .summary = "Compile and link plugins, and show what each function costs",
    .details = CLI_PATH_HELP CLI_PROGRAM_HELP
    "This needs no GPU, and fills the cache. It runs a manifest's checks where it can,\n"
    "and warns where it cannot. Stack and spills are in bytes.\n",
    .examples = "  gpuplug check plugins\n"
                "  gpuplug check build/app plugins\n"
                "  gpuplug check plugins/plugins.yaml --arch sm_80 --json\n"
                "  gpuplug check plugins --strict --emit out --compile-commands .\n"
                "  gpuplug check mine.cu --function add --interface 'float(float, float)'\n",
};
