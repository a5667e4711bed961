#include "cli/commands.h"
#include "cli/input.h"
#include "cli/loading.h"
#include "cli/log.h"
#include "cli/show.h"
#include "control/evaluate.h"

#include <gpuplug/slot.h>

static void on_event(const plugin_event *event, G_GNUC_UNUSED void *user) {
    if (event->kind == PLUGIN_EVENT_WARNING || event->kind == PLUGIN_EVENT_PROGRESS)
        cli_log_event(event);
}

// Stores the name of the only slot that can be run, which the runtime owns.
static cli_exit choose_function(plugin_runtime *runtime, const char **name, json_t **failure) {
    plugin_error *error = NULL;
    g_autoptr(plugin_slot_list) list = NULL;
    plugin_list(runtime, NULL, &list, &error);
    if (!gp_relay(error, failure))
        return CLI_FAILURE;
    g_autoptr(GString) choices = g_string_new(NULL);
    g_autoptr(GString) others = g_string_new(NULL);
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++) {
        const plugin_slot_info *info = list->slots[i];
        const gboolean suits =
            info->plugin && gp_interface_precision(info->interface, &(gp_precision){0});
        g_string_append_printf(suits ? choices : others, "\n%s: %s", info->name, info->interface);
        count += suits;
        if (suits)
            *name = plugin_slot_name(runtime, info->slot);
    }
    if (count > 1)
        return cli_usage_error("run", "choose one of these with --function:%s", choices->str);
    if (count == 1)
        return CLI_SUCCESS;
    gp_refuse(failure, PLUGIN_ERROR_NOT_FOUND,
              "there is no float(float) or double(double) function to run%s%s",
              others->len ? ", only:" : "", others->str);
    return CLI_FAILURE;
}

static gboolean evaluate(const cli_arguments *arguments, plugin_runtime *runtime, const char *name,
                         json_t **failure) {
    gp_function function = {0};
    if (!gp_function_find(runtime, name, &function, failure))
        return FALSE;
    g_autoptr(gp_number_list) inputs = cli_read_numbers(arguments, failure);
    g_autoptr(GArray) results = inputs ? gp_evaluate(runtime, function, inputs, failure) : NULL;
    if (results)
        cli_show_results(plugin_slot_name(runtime, function.slot),
                         plugin_runtime_device_name(runtime), results, function.precision);
    return results != NULL;
}

static cli_exit run(const cli_arguments *arguments) {
    if (arguments->functions->len > 1)
        return cli_usage_error("run", "give one --function");
    json_t *failure = NULL;
    g_autoptr(plugin_runtime) runtime = NULL;
    const char *name = arguments->functions->len ? arguments->functions->pdata[0] : NULL;
    cli_exit status = cli_start(arguments, (plugin_runtime_options){.on_event = on_event}, FALSE,
                                &runtime, &failure);
    if (status == CLI_SUCCESS && !name)
        status = choose_function(runtime, &name, &failure);
    if (status == CLI_SUCCESS)
        evaluate(arguments, runtime, name, &failure);
    return failure ? cli_finish(arguments, failure, NULL) : status;
}

const cli_command cli_run = {
    .name = "run",
    .run = run,
    .groups = CLI_LOAD | CLI_ARCH | CLI_DEVICE | CLI_VALUES,
    .synopsis = "PATH... [OPTION...]",
    .summary = "Apply a float(float) or double(double) function to numbers",
    .details = CLI_PATH_HELP CLI_PROGRAM_HELP
    "--function says what to run, and may be left out if there is only one.\n"
    "It prints one result a line, and says on standard error which device ran.\n"
    "Spaces, lines, commas or semicolons separate numbers; decimals have a point.\n",
    .examples = "  gpuplug run plugins/gelu.cu --values -1,0,1\n"
                "  seq 10 | gpuplug run plugins --function softplus\n"
                "  gpuplug run mine.cu --function f --interface 'double(double)' -DN=3 <in.txt\n",
};
