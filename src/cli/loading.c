#include "cli/loading.h"

#include "base/path.h"
#include "cli/log.h"
#include "cli/program.h"

#include <gpuplug/slot.h>
#include <gpuplug/watch.h>

#include <string.h>

typedef struct loader {
    const cli_arguments *arguments;
    plugin_runtime *runtime;
    const GPtrArray *programs;
    const char *const *paths; // all the others
    size_t path_count;
    plugin_load_options options; // all but `functions`, which depend on the path
} loader;

plugin_pair *cli_exports(const cli_arguments *arguments, const char *const *paths, size_t count,
                         const char *path) {
    if (!arguments->functions->len || gp_path_kind_of(path) != GP_PATH_PLUGIN)
        return NULL;
    size_t sources = 0;
    for (size_t i = 0; i < count && sources < 2; i++)
        sources += gp_path_kind_of(paths[i]) == GP_PATH_PLUGIN;
    g_autofree char *stem = gp_stem(path);
    g_autofree char *prefix = g_strconcat(stem, "/", NULL);

    g_autofree plugin_pair *exports = g_new0(plugin_pair, arguments->functions->len + 1);
    size_t found = 0;
    for (guint i = 0; i < arguments->functions->len; i++) {
        const char *name = arguments->functions->pdata[i];
        if (g_str_has_prefix(name, prefix))
            exports[found++].name = name + strlen(prefix);
        else if (sources == 1 && !strchr(name, '/'))
            exports[found++].name = name;
    }
    return found ? g_steal_pointer(&exports) : NULL;
}

// Gives each path to `transaction`, or to plugin_watch() if that is NULL.
static plugin_status add_paths(const loader *self, plugin_transaction *transaction,
                               gboolean exporting, gboolean *exported, plugin_error **error) {
    plugin_status status = PLUGIN_OK;
    for (size_t i = 0; status == PLUGIN_OK && i < self->path_count; i++) {
        const char *path = self->paths[i];
        g_autofree plugin_pair *exports =
            exporting ? cli_exports(self->arguments, self->paths, self->path_count, path) : NULL;
        *exported |= exports != NULL;
        plugin_load_options options = self->options;
        options.functions = exports;
        const plugin_watch_options *watching = PLUGIN_OPTIONS(
            plugin_watch_options, .load = &options, .keep_removed = self->arguments->keep_removed);
        status = transaction ? plugin_transaction_load_path(transaction, path, &options, error)
                             : plugin_watch(self->runtime, path, watching, error);
    }
    return status;
}

static plugin_status find_functions(const loader *self, plugin_error **error) {
    const GPtrArray *names = self->arguments->functions;
    plugin_status status = PLUGIN_OK;
    for (guint i = 0; status == PLUGIN_OK && i < names->len; i++)
        status = plugin_lookup(self->runtime, names->pdata[i], &(plugin_slot){0}, error);
    return status;
}

static plugin_status commit_paths(const loader *self, gboolean exporting, gboolean *exported,
                                  plugin_error **error) {
    g_autoptr(plugin_transaction) transaction = plugin_transaction_new(self->runtime);
    const plugin_status status = add_paths(self, transaction, exporting, exported, error);
    return status == PLUGIN_OK ? plugin_transaction_commit(g_steal_pointer(&transaction), error)
                               : status;
}

static plugin_error *load_programs(const loader *self) {
    plugin_error *error = NULL;
    g_autoptr(plugin_transaction) transaction = plugin_transaction_new(self->runtime);
    for (guint i = 0; !error && i < self->programs->len; i++)
        plugin_transaction_load_program(transaction, self->programs->pdata[i], NULL, &error);
    if (!error && self->programs->len)
        plugin_transaction_commit(g_steal_pointer(&transaction), &error);
    return error;
}

static plugin_error *load(const loader *self) {
    plugin_error *error = NULL;
    gboolean exported = FALSE;
    const plugin_status status = commit_paths(self, TRUE, &exported, &error);
    if (status == PLUGIN_OK) {
        find_functions(self, &error);
        return error;
    }
    // The name may be there without our export: the file may export it with another interface or
    // by PLUGIN_EXPORT_AS, or it may be a slot or an instance. If not, the first error stands.
    const gboolean export_may_be_at_fault =
        exported && (status == PLUGIN_ERROR_SOURCE || status == PLUGIN_ERROR_CONFLICT ||
                     status == PLUGIN_ERROR_NOT_FOUND || status == PLUGIN_ERROR_ARGUMENT);
    if (export_may_be_at_fault && !self->arguments->interface &&
        commit_paths(self, FALSE, &exported, NULL) == PLUGIN_OK &&
        find_functions(self, NULL) == PLUGIN_OK)
        g_clear_pointer(&error, plugin_error_free);
    return error;
}

static plugin_error *follow(const loader *self) {
    // In a restored state a function may have been unloaded or held back, which is no mistake.
    g_autoptr(plugin_report) before = plugin_inspect(self->runtime);
    const gboolean restored = before->plugin_count > 0;
    plugin_error *error = NULL;
    if (add_paths(self, NULL, TRUE, &(gboolean){FALSE}, &error) == PLUGIN_OK && !restored)
        find_functions(self, &error);
    return error;
}

// Adding an item only checks it, which tells a bad option from a bad file.
static plugin_error *check_options(const loader *self) {
    plugin_error *error = NULL;
    g_autoptr(plugin_transaction) unused = plugin_transaction_new(self->runtime);
    plugin_transaction_load(unused, "options", "", &self->options, &error);
    return error;
}

static void warn_of_unused_options(const loader *self) {
    const plugin_load_options *given = &self->options;
    if (!self->path_count ||
        (!given->interface && !given->standard && !given->fast_math && !given->max_registers &&
         !given->stack && !given->compiler && !given->flags && !given->debug))
        return;
    for (size_t i = 0; i < self->path_count; i++) {
        if (gp_path_kind_of(self->paths[i]) != GP_PATH_MANIFEST)
            return;
    }
    cli_log("warning: a manifest takes only -D and -I from here; put the other options in %s",
            self->paths[0]);
}

static cli_exit refuse_options(const cli_arguments *arguments, plugin_error *error) {
    cli_usage_error(arguments->command, "%s", plugin_error_message(error));
    plugin_error_free(error);
    return CLI_USAGE;
}

// NULL for an empty list.
static const char **vector_of(const GPtrArray *list) {
    const char **vector = list->len ? g_new0(const char *, list->len + 1) : NULL;
    return vector ? memcpy(vector, list->pdata, list->len * sizeof *vector) : NULL;
}

static cli_exit load_paths(const cli_arguments *arguments, plugin_runtime *runtime, gboolean watch,
                           json_t **failure) {
    g_autoptr(GPtrArray) programs = g_ptr_array_new();
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    size_t linked = 0;
    for (guint i = 0; i < arguments->words->len; i++) {
        const cli_program_kind kind = cli_program_kind_of(arguments->words->pdata[i]);
        g_ptr_array_add(kind == CLI_NO_PROGRAM ? others : programs, arguments->words->pdata[i]);
        linked += kind == CLI_LINKED_PROGRAM;
    }
    if (linked && programs->len > 1)
        return cli_usage_error(arguments->command,
                               "give one program or shared library, or only static libraries; a "
                               "program holds the code of its static libraries already");
    g_autoptr(GPtrArray) macros = g_ptr_array_new_with_free_func(g_free);
    g_autofree plugin_pair *defines = g_new0(plugin_pair, arguments->defines->len + 1);
    for (guint i = 0; i < arguments->defines->len; i++) {
        g_ptr_array_add(macros,
                        cli_split_assignment(arguments->defines->pdata[i], &defines[i].value));
        defines[i].name = macros->pdata[i];
    }
    if (arguments->sources->len &&
        (others->len != 1 || gp_path_kind_of(others->pdata[0]) != GP_PATH_PLUGIN))
        return cli_usage_error(arguments->command, "--source goes with one plugin's file");
    g_autofree const char **include_paths = vector_of(arguments->include_paths);
    g_autofree const char **flags = vector_of(arguments->flags);
    g_autofree const char **sources = vector_of(arguments->sources);
    const loader self = {
        .arguments = arguments,
        .runtime = runtime,
        .programs = programs,
        .paths = (const char *const *)others->pdata,
        .path_count = others->len,
        .options = {.size = sizeof(plugin_load_options),
                    .interface = arguments->interface,
                    .defines = defines,
                    .include_paths = include_paths,
                    .standard = arguments->standard,
                    .fast_math = arguments->fast_math,
                    .max_registers = arguments->max_registers,
                    .stack = arguments->stack,
                    .sources = sources,
                    .compiler = arguments->compiler,
                    .flags = flags,
                    .debug = arguments->debug},
    };
    plugin_error *error = check_options(&self);
    if (error)
        return refuse_options(arguments, error);
    warn_of_unused_options(&self);
    error = load_programs(&self);
    if (!error)
        error = watch ? follow(&self) : load(&self);
    return gp_relay(error, failure) ? CLI_SUCCESS : CLI_FAILURE;
}

static gboolean choose_device(const char *text, plugin_runtime_options *options) {
    guint64 ordinal = 0;
    if (!text || g_str_equal(text, "auto"))
        return TRUE;
    if (g_str_equal(text, "cpu")) {
        options->device = PLUGIN_DEVICE_CPU;
        return TRUE;
    }
    if (!g_ascii_string_to_unsigned(text, 10, 0, G_MAXINT, &ordinal, NULL))
        return FALSE;
    options->device = PLUGIN_DEVICE_GPU;
    options->ordinal = (int)ordinal;
    return TRUE;
}

cli_exit cli_start(const cli_arguments *arguments, plugin_runtime_options options, gboolean watch,
                   plugin_runtime **runtime, json_t **failure) {
    if (!arguments->words->len)
        return cli_usage_error(arguments->command, "give a .cu file, a directory or a manifest");
    if (!choose_device(arguments->device, &options))
        return cli_usage_error(arguments->command,
                               "--device needs auto, cpu or a GPU's number such as 0, not '%s'",
                               arguments->device);
    options.size = sizeof options;
    if (arguments->architecture)
        options.architecture = arguments->architecture;
    options.rescan_ms = arguments->rescan_ms;
    options.state_directory = arguments->state;
    options.limits = PLUGIN_OPTIONS(plugin_limits, .versions = arguments->versions);
    plugin_error *error = NULL;
    if (plugin_runtime_create(&options, runtime, &error) == PLUGIN_ERROR_ARGUMENT)
        return refuse_options(arguments, error);
    return gp_relay(error, failure) ? load_paths(arguments, *runtime, watch, failure) : CLI_FAILURE;
}
