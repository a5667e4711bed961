// gpuplug-trial: the process in which the library tries a plugin. It creates a runtime, and then
// loads manifests and calls functions as it is told, through the public API.
#include "process/helper.h"
#include "process/wire.h"

#include <gpuplug/plugin.h>
#include <stdio.h>
#include <string.h>

// Creates the runtime, and allocates all that a call needs of the device, so that a lack of that is
// never put down to a plugin.
static void create(GVariant *request, plugin_runtime **runtime, void **buffer,
                   plugin_error **error) {
    g_autoptr(GBytes) given = gp_get_bytes(request, "limits");
    plugin_limits limits = {0};
    memcpy(&limits, g_bytes_get_data(given, NULL), MIN(sizeof limits, g_bytes_get_size(given)));
    limits.plugins++; // the checker
    plugin_runtime_create(PLUGIN_OPTIONS(plugin_runtime_options,
                                         .device = (plugin_device)gp_get_number(request, "device"),
                                         .ordinal = (int)gp_get_number(request, "ordinal"),
                                         .architecture = gp_get_text(request, "architecture"),
                                         .cache_directory = gp_get_text(request, "cache"),
                                         .limits = &limits),
                          runtime, error);
    if (*runtime)
        plugin_allocate(*runtime, sizeof(double), buffer, error);
}

static void load(plugin_runtime *runtime, GVariant *request, GVariantDict *reply,
                 plugin_error **error) {
    plugin_transaction *transaction = plugin_transaction_new(runtime);
    g_autofree const char **programs = gp_get_texts(request, "programs");
    for (const char **path = programs; *path && !*error; path++)
        plugin_transaction_load_program(transaction, *path, NULL, error);
    if (*error || plugin_transaction_load_manifest(transaction, gp_get_text(request, "manifest"),
                                                   "/", error)) {
        plugin_transaction_drop(transaction);
        return;
    }
    plugin_transaction_commit(transaction, error);
    plugin_report *report = plugin_inspect(runtime);
    for (size_t i = 0; i < report->plugin_count; i++) {
        if (g_str_equal(report->plugins[i]->name, gp_get_text(request, "plugin")))
            gp_put_text(reply, "hash", report->plugins[i]->hash);
    }
    plugin_report_free(report);
}

static void call(plugin_runtime *runtime, void *buffer, GVariant *request, GVariantDict *reply,
                 plugin_error **error) {
    double value = plugin_find(runtime, gp_get_text(request, "function"));
    const plugin_slot checker = plugin_find(runtime, gp_get_text(request, "checker"));
    if (!plugin_copy(runtime, buffer, &value, sizeof value, NULL, error) &&
        !plugin_map_double(runtime, checker, buffer, buffer, 1, NULL, error) &&
        !plugin_copy(runtime, &value, buffer, sizeof value, NULL, error) &&
        !plugin_wait(runtime, NULL, error)) {
        g_autoptr(GBytes) result = g_bytes_new(&value, sizeof value);
        gp_put_bytes(reply, "result", result);
    }
    // The driver writes out a kernel's printf when its stream is waited for.
    g_autofree char *output = gp_helper_take_output();
    gp_put_text(reply, "output", output);
}

int main(int argc, char **argv) {
    gp_helper_init(argc, argv);
    (void)setvbuf(stdout, NULL, _IONBF, 0); // a twin may crash after it has printed
    plugin_runtime *runtime = NULL;
    void *buffer = NULL;
    for (;;) {
        g_autoptr(GVariant) request = gp_helper_receive();
        GVariantDict reply;
        g_variant_dict_init(&reply, NULL);
        plugin_error *error = NULL;
        if (!runtime)
            create(request, &runtime, &buffer, &error);
        else if (gp_get_text(request, "manifest"))
            load(runtime, request, &reply, &error);
        else
            call(runtime, buffer, request, &reply, &error);
        gp_put_error(&reply, "error", error);
        plugin_error_free(error);
        g_autoptr(GVariant) answer = gp_message_end(&reply);
        gp_helper_reply(answer);
    }
}
