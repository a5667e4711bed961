#include "cli/commands.h"
#include "cli/loading.h"
#include "cli/log.h"
#include "cli/program.h"
#include "cli/show.h"
#include "control/describe.h"

// `warnings` is a JSON array for --json, and otherwise NULL.
static void on_event(const plugin_event *event, void *warnings) {
    if (event->kind == PLUGIN_EVENT_WARNING && warnings)
        json_array_append_new(warnings, gp_json_text(event->message));
    else if (event->kind == PLUGIN_EVENT_WARNING || event->kind == PLUGIN_EVENT_PROGRESS)
        cli_log_event(event);
}

static void show_check(const json_t *reply) {
    if (json_array_size(json_object_get(reply, "slots")))
        cli_show_costs(reply);
    cli_log("compiled and linked for %s", gp_json_string_at(reply, "architecture"));
}

static void show_check_of_plugins(const json_t *reply) {
    if (!json_array_size(json_object_get(reply, "slots")))
        cli_log("warning: nothing there exports a function");
    show_check(reply);
}

static size_t count_programs(const GPtrArray *paths) {
    size_t count = 0;
    for (guint i = 0; i < paths->len; i++)
        count += cli_program_kind_of(paths->pdata[i]) != CLI_NO_PROGRAM;
    return count;
}

static void warn_of_unlinked_programs(const GPtrArray *paths, json_t *warnings) {
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        if (cli_program_kind_of(path) != CLI_LINKED_PROGRAM || cli_program_takes_plugins(path))
            continue;
        g_autofree char *message = g_strdup_printf(
            "%s: warning: it is not linked with gpuplug-cudart, so it takes no plugins; add "
            "$(pkg-config --libs gpuplug-cudart), or in CMake gpuplug::cudart",
            path);
        on_event(&(plugin_event){.kind = PLUGIN_EVENT_WARNING, .message = message}, warnings);
    }
}

static cli_exit check(const cli_arguments *arguments) {
    g_autoptr(json_t) warnings = arguments->json ? json_array() : NULL;
    // A program compiles for the GPU that it finds, so only that architecture warms its cache.
    const size_t programs = count_programs(arguments->words);
    g_autofree char *architecture =
        programs && !arguments->architecture ? cli_first_gpu_architecture() : NULL;
    const plugin_runtime_options options = {.device = PLUGIN_DEVICE_NONE,
                                            .architecture = architecture,
                                            .on_event = on_event,
                                            .user = warnings};
    json_t *failure = NULL;
    plugin_runtime *runtime = NULL;
    const cli_exit status = cli_start(arguments, options, FALSE, &runtime, &failure);
    json_t *reply = status == CLI_SUCCESS ? gp_describe_slots(runtime, NULL, &failure) : NULL;
    // After this no thread adds a warning.
    plugin_runtime_destroy(runtime);
    if (status == CLI_USAGE)
        return status;
    if (reply)
        warn_of_unlinked_programs(arguments->words, warnings);
    else
        reply = failure;
    if (warnings)
        json_object_set(reply, "warnings", warnings);
    return cli_finish(arguments, reply,
                      programs == arguments->words->len ? show_check : show_check_of_plugins);
}

const cli_command cli_check = {
    .name = "check",
    .run = check,
    .groups = CLI_LOAD | CLI_ARCH | CLI_JSON,
    .synopsis = "PATH... [OPTION...]",
    .summary = "Compile and link plugins, and show what each function costs",
    .details = CLI_PATH_HELP CLI_PROGRAM_HELP
    "This needs no GPU, and fills the cache. It runs a manifest's checks where it can,\n"
    "and warns where it cannot. Stack and spills are in bytes.\n",
    .examples = "  gpuplug check plugins\n"
                "  gpuplug check build/app plugins\n"
                "  gpuplug check plugins/plugins.yaml --arch sm_80 --json\n"
                "  gpuplug check mine.cu --function add --interface 'float(float, float)'\n",
};
