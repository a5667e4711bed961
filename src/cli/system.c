// The commands that need no runtime: info and cache.
#include "cli/commands.h"
#include "cli/show.h"

static json_t *describe_cache(void) {
    g_autoptr(plugin_cache_info) cache = plugin_cache_inspect(NULL);
    return json_pack("{so sI sI so}", "directory", gp_json_text(cache->directory), "entries",
                     (json_int_t)cache->entries, "bytes", (json_int_t)cache->bytes, "problem",
                     gp_json_text(cache->problem));
}

// "13.0" for 13000, and null for 0.
static json_t *describe_version(unsigned version) {
    return version ? json_sprintf("%u.%u", version / 1000, version % 1000 / 10) : json_null();
}

static json_t *describe_system(void) {
    g_autoptr(plugin_system) system = plugin_system_inspect();
    json_t *gpus = json_array();
    for (const plugin_pair *gpu = system->gpus; gpu->name; gpu++)
        json_array_append_new(gpus, json_pack("{so so}", "name", gp_json_text(gpu->name),
                                              "architecture", gp_json_text(gpu->value)));
    json_t *driver = json_pack("{so so}", "version", describe_version(system->driver_version),
                               "problem", gp_json_text(system->driver_problem));
    json_t *toolkit = json_pack(
        "{so so so so so}", "version", describe_version(system->toolkit_version), "nvcc",
        gp_json_text(system->nvcc_path), "path", gp_json_text(system->toolkit_path), "worker",
        gp_json_text(system->worker_path), "problem", gp_json_text(system->toolkit_problem));
    json_t *compiler = json_pack("{so so}", "path", gp_json_text(system->host_compiler), "problem",
                                 gp_json_text(system->host_compiler_problem));
    return json_pack("{ss so so so so so}", "version", plugin_version(), "driver", driver, "gpus",
                     gpus, "toolkit", toolkit, "host_compiler", compiler, "cache",
                     describe_cache());
}

// Shows why `part` is unusable, if it is.
static gboolean show_problem(const char *label, const json_t *part) {
    const char *problem = gp_json_string_at(part, "problem");
    if (problem)
        cli_show_field(label, "unusable: %s", problem);
    return problem != NULL;
}

static void show_cache(const json_t *cache) {
    if (show_problem("cache", cache))
        return;
    const json_int_t entries = json_integer_value(json_object_get(cache, "entries"));
    g_autofree char *size =
        g_format_size((guint64)json_integer_value(json_object_get(cache, "bytes")));
    cli_show_field("cache", "%s", gp_json_string_at(cache, "directory"));
    cli_show_field("entries", "%" JSON_INTEGER_FORMAT " (%s)", entries, size);
}

static void show_system(const json_t *reply) {
    const json_t *driver = json_object_get(reply, "driver");
    const json_t *gpus = json_object_get(reply, "gpus");
    const json_t *toolkit = json_object_get(reply, "toolkit");
    const json_t *compiler = json_object_get(reply, "host_compiler");
    cli_show_field("gpuplug", "%s", gp_json_string_at(reply, "version"));
    if (!show_problem("driver", driver))
        cli_show_field("driver", "runs CUDA %s", gp_json_string_at(driver, "version"));
    for (size_t i = 0; i < json_array_size(gpus); i++) {
        const json_t *gpu = json_array_get(gpus, i);
        g_autofree char *label = g_strdup_printf("device %zu", i);
        cli_show_field(label, "%s (%s)", gp_json_string_at(gpu, "name"),
                       gp_json_string_at(gpu, "architecture"));
    }
    if (!json_array_size(gpus))
        cli_show_field("devices", "no GPU");
    if (!show_problem("toolkit", toolkit))
        cli_show_field("toolkit", "CUDA %s, with headers in %s",
                       gp_json_string_at(toolkit, "version"), gp_json_string_at(toolkit, "path"));
    if (gp_json_string_at(toolkit, "path"))
        cli_show_field("nvcc", "%s",
                       gp_json_string_at(toolkit, "nvcc") ? gp_json_string_at(toolkit, "nvcc")
                                                          : "none, so NVRTC compiles every file");
    if (gp_json_string_at(toolkit, "worker"))
        cli_show_field("worker", "%s", gp_json_string_at(toolkit, "worker"));
    if (!show_problem("CPU twin", compiler))
        cli_show_field("CPU twin", "built by %s", gp_json_string_at(compiler, "path"));
    show_cache(json_object_get(reply, "cache"));
}

static cli_exit info(const cli_arguments *arguments) {
    if (arguments->words->len)
        return cli_usage_error("info", "info takes no PATH");
    return cli_finish(arguments, gp_reply(describe_system()), show_system);
}

static cli_exit cache(const cli_arguments *arguments) {
    const GPtrArray *words = arguments->words;
    const gboolean clear = words->len == 1 && g_str_equal(words->pdata[0], "clear");
    if (words->len && !clear)
        return cli_usage_error("cache", "expected 'gpuplug cache' or 'gpuplug cache clear'");
    plugin_error *error = NULL;
    json_t *failure = NULL;
    if (clear)
        plugin_cache_clear(NULL, &error);
    return cli_finish(arguments, gp_relay(error, &failure) ? gp_reply(describe_cache()) : failure,
                      show_cache);
}

const cli_command cli_info = {
    .name = "info",
    .run = info,
    .groups = CLI_JSON,
    .synopsis = "[--json]",
    .summary = "Show the driver, devices, toolkit and cache that were found",
    .details = "For a part that is missing it says what to do, and the status is still 0.\n",
    .examples = "  gpuplug info\n",
};

const cli_command cli_cache = {
    .name = "cache",
    .run = cache,
    .groups = CLI_JSON,
    .synopsis = "[clear] [--json]",
    .summary = "Show or clear the cache of compiled plugins",
    .details = "It lies in $GPUPLUG_CACHE_DIR, or else in gpuplug under $XDG_CACHE_HOME.\n"
               "Clearing it is safe while other programs use it.\n",
    .examples = "  gpuplug cache\n"
                "  gpuplug cache clear\n",
};
