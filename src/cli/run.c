#include "cli/columns.h"
#include "cli/commands.h"
#include "cli/loading.h"
#include "cli/log.h"
#include "cli/npy.h"
#include "cli/show.h"
#include "control/evaluate.h"

#include <gpuplug/slot.h>

static void on_event(const plugin_event *event, G_GNUC_UNUSED void *user) {
    if (event->kind == PLUGIN_EVENT_WARNING || event->kind == PLUGIN_EVENT_PROGRESS)
        cli_log_event(event);
}

// A float(float) or a double(double) is chosen ahead of any others.
typedef enum preference { CANNOT_RUN, CAN_RUN, PREFERRED } preference;

static preference preference_of(plugin_runtime *runtime, const plugin_slot_info *info) {
    const plugin_array_signature *signature = NULL;
    if (!info->plugin ||
        plugin_array_signature_of(runtime, info->slot, &signature, NULL) != PLUGIN_OK)
        return CANNOT_RUN;
    return gp_interface_precision(info->interface, &(gp_precision){0}) ? PREFERRED : CAN_RUN;
}

// Stores the only slot that there is to run.
static cli_exit choose_function(plugin_runtime *runtime, const plugin_slot_list *list,
                                const plugin_slot_info **chosen, json_t **failure) {
    g_autoptr(GString) choices = g_string_new(NULL);
    g_autoptr(GString) others = g_string_new(NULL);
    size_t counts[PREFERRED + 1] = {0};
    preference best = CANNOT_RUN;
    for (size_t i = 0; i < list->count; i++) {
        const plugin_slot_info *info = list->slots[i];
        const preference its = preference_of(runtime, info);
        g_string_append_printf(its ? choices : others, "\n%s: %s", info->name, info->interface);
        counts[its]++;
        if (its >= best) {
            best = its;
            *chosen = info;
        }
    }
    if (counts[best] == 1)
        return CLI_SUCCESS;
    if (best != CANNOT_RUN)
        return cli_usage_error("run", "choose one of these with --function:%s", choices->str);
    gp_refuse(failure, PLUGIN_ERROR_NOT_FOUND, "there is no function to run over arrays%s%s",
              others->len ? ", only:" : "", others->str);
    return CLI_FAILURE;
}

static cli_exit find_function(plugin_runtime *runtime, const plugin_slot_list *list,
                              const char *name, const plugin_slot_info **found) {
    const plugin_slot slot = plugin_find(runtime, name);
    for (size_t i = 0; i < list->count; i++) {
        if (list->slots[i]->slot == slot)
            *found = list->slots[i];
    }
    return *found ? CLI_SUCCESS : cli_usage_error("run", "'%s' is not a function", name);
}

static gboolean holds_pointer(const plugin_element *const *elements, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const plugin_element *e = elements[i];
        if ((e->type.code == PLUGIN_TYPE_OPAQUE && e->type.bits == 64) ||
            holds_pointer(e->members, e->member_count))
            return TRUE;
    }
    return FALSE;
}

// Whether the command line can feed the function and take its results.
static gboolean check_signature(const cli_arguments *arguments, const plugin_array_signature *s,
                                const char *function, json_t **failure) {
    if (!s->input_count)
        return gp_refuse(failure, PLUGIN_ERROR_ARGUMENT,
                         "%s, which has no input to say how many results there are", function);
    if (holds_pointer(s->inputs, s->input_count))
        return gp_refuse(failure, PLUGIN_ERROR_ARGUMENT,
                         "%s, and a pointer cannot come from text or from a file", function);
    return (arguments->inputs->len ||
            cli_columns_check(s->inputs, s->input_count, "--input", failure)) &&
           (arguments->outputs->len ||
            cli_columns_check(s->outputs, s->output_count, "--output", failure));
}

static gboolean check_files(const GPtrArray *files, size_t wanted, const char *option,
                            const char *function) {
    if (!files->len || files->len == wanted)
        return TRUE;
    cli_usage_error("run", "%s, which needs %zu of %s, and not %u", function, wanted, option,
                    files->len);
    return FALSE;
}

static GPtrArray *read_files(const GPtrArray *files, const plugin_array_signature *signature,
                             json_t **failure) {
    g_autoptr(GPtrArray) arrays = cli_arrays_new();
    for (guint i = 0; i < files->len; i++) {
        cli_array *array = cli_npy_read(files->pdata[i], signature->inputs[i], failure);
        if (!array)
            return NULL;
        g_ptr_array_add(arrays, array);
    }
    return g_steal_pointer(&arrays);
}

static gboolean write_results(const GPtrArray *files, const GPtrArray *arrays, json_t **failure) {
    if (!files->len)
        cli_columns_print(arrays);
    for (guint i = 0; i < files->len; i++) {
        if (!cli_npy_write(files->pdata[i], arrays->pdata[i], failure))
            return FALSE;
    }
    return TRUE;
}

static const plugin_array_signature *signature_of(plugin_runtime *runtime,
                                                  const plugin_slot_info *info, json_t **failure) {
    if (!info->plugin) {
        gp_refuse(failure, PLUGIN_ERROR_NOT_FOUND,
                  "the slot '%s' is empty; bind it to a function first", info->name);
        return NULL;
    }
    plugin_error *error = NULL;
    const plugin_array_signature *signature = NULL;
    plugin_array_signature_of(runtime, info->slot, &signature, &error);
    return gp_relay(error, failure) ? signature : NULL;
}

static cli_exit evaluate(const cli_arguments *arguments, plugin_runtime *runtime,
                         const plugin_slot_info *info, json_t **failure) {
    g_autofree char *function = g_strdup_printf("'%s' is a %s", info->name, info->interface);
    const plugin_array_signature *signature = signature_of(runtime, info, failure);
    if (!signature || !check_signature(arguments, signature, function, failure))
        return CLI_FAILURE;
    if (!check_files(arguments->inputs, signature->input_count, "--input", function) ||
        !check_files(arguments->outputs, signature->output_count, "--output", function))
        return CLI_USAGE;
    g_autoptr(GPtrArray) inputs = arguments->inputs->len
                                      ? read_files(arguments->inputs, signature, failure)
                                      : cli_columns_read(arguments, signature, function, failure);
    g_autoptr(GPtrArray) outputs =
        inputs ? cli_arrays_apply(runtime, info->slot, signature, inputs, failure) : NULL;
    if (!outputs)
        return CLI_FAILURE;
    cli_log("ran %s on %s", info->name, plugin_runtime_device_name(runtime));
    return write_results(arguments->outputs, outputs, failure) ? CLI_SUCCESS : CLI_FAILURE;
}

static cli_exit run_loaded(const cli_arguments *arguments, plugin_runtime *runtime,
                           json_t **failure) {
    plugin_error *error = NULL;
    g_autoptr(plugin_slot_list) list = NULL;
    plugin_list(runtime, NULL, &list, &error);
    if (!gp_relay(error, failure))
        return CLI_FAILURE;
    const plugin_slot_info *info = NULL;
    const cli_exit status =
        arguments->functions->len
            ? find_function(runtime, list, arguments->functions->pdata[0], &info)
            : choose_function(runtime, list, &info, failure);
    return status == CLI_SUCCESS && info ? evaluate(arguments, runtime, info, failure) : status;
}

static cli_exit run(const cli_arguments *arguments) {
    if (arguments->functions->len > 1)
        return cli_usage_error("run", "give one --function");
    if (arguments->values && arguments->inputs->len)
        return cli_usage_error("run", "give --values or --input, and not both");
    json_t *failure = NULL;
    g_autoptr(plugin_runtime) runtime = NULL;
    cli_exit status = cli_start(arguments, (plugin_runtime_options){.on_event = on_event}, FALSE,
                                &runtime, &failure);
    if (status == CLI_SUCCESS)
        status = run_loaded(arguments, runtime, &failure);
    return failure ? cli_finish(arguments, failure, NULL) : status;
}

const cli_command cli_run = {
    .name = "run",
    .run = run,
    .groups = CLI_LOAD | CLI_ARCH | CLI_DEVICE | CLI_VALUES | CLI_FILES,
    .synopsis = "PATH... [OPTION...]",
    .summary = "Apply a function to numbers, or to arrays in .npy files",
    .details = CLI_PATH_HELP CLI_PROGRAM_HELP
    "--function says what to run, and may be left out if there is only one.\n"
    "Text has a column for each input; in --values, a semicolon ends a row.\n"
    "It prints a line for each row, and says on standard error which device ran.\n"
    "Spaces, lines, commas or semicolons separate numbers; decimals have a point.\n",
    .examples = "  gpuplug run plugins/gelu.cu --values -1,0,1\n"
                "  seq 10 | gpuplug run plugins --function softplus\n"
                "  gpuplug run mine.cu --function f --interface 'double(double)' -DN=3 <in.txt\n"
                "  gpuplug run plugins/log_add_exp.cu --values '0,0; 1,2' --output sums.npy\n",
};
