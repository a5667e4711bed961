#include "cli/commands.h"
#include "cli/loading.h"
#include "cli/log.h"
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
    else
        cli_log("warning: nothing there exports a function");
    cli_log("compiled and linked for %s", gp_json_string_at(reply, "architecture"));
}

static cli_exit check(const cli_arguments *arguments) {
    g_autoptr(json_t) warnings = arguments->json ? json_array() : NULL;
    const plugin_runtime_options options = {
        .device = PLUGIN_DEVICE_NONE, .on_event = on_event, .user = warnings};
    json_t *failure = NULL;
    plugin_runtime *runtime = NULL;
    const cli_exit status = cli_start(arguments, options, FALSE, &runtime, &failure);
    json_t *reply = status == CLI_SUCCESS ? gp_describe_slots(runtime, NULL, &failure) : NULL;
    // After this no thread adds a warning.
    plugin_runtime_destroy(runtime);
    if (status == CLI_USAGE)
        return status;
    if (!reply)
        reply = failure;
    if (warnings)
        json_object_set(reply, "warnings", warnings);
    return cli_finish(arguments, reply, show_check);
}

const cli_command cli_check = {
    .name = "check",
    .run = check,
    .groups = CLI_LOAD | CLI_ARCH | CLI_JSON,
    .synopsis = "PATH... [OPTION...]",
    .summary = "Compile and link plugins, and show what each function costs",
    .details = CLI_PATH_HELP
    "It needs no GPU, and fills the cache. It runs a manifest's checks where it can,\n"
    "and warns where it cannot. Stack and spills are in bytes.\n",
    .examples = "  gpuplug check plugins\n"
                "  gpuplug check plugins/plugins.yaml --arch sm_80 --json\n"
                "  gpuplug check mine.cu --function add --interface 'float(float, float)'\n",
};
