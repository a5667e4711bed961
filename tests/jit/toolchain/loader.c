// Loads one plugin in a process of its own, and prints "cached", "compiled" or the error.
//     loader CACHE PLUGIN
// Like a program that shuts down in good order, it survives SIGINT.
#include <gpuplug/plugin.h>

#include <signal.h>
#include <stdio.h>

static void carry_on(int number) {
    (void)number;
}

int main(int count, char **arguments) {
    if (count != 3 || sigaction(SIGINT, &(struct sigaction){.sa_handler = carry_on}, NULL))
        return 2;
    plugin_runtime *runtime = NULL;
    plugin_error *error = NULL;
    const plugin_runtime_options *options = PLUGIN_OPTIONS(
        plugin_runtime_options, .device = PLUGIN_DEVICE_NONE, .cache_directory = arguments[1]);
    const bool failed = plugin_runtime_create(options, &runtime, &error) ||
                        plugin_load(runtime, arguments[2], NULL, &error);
    if (failed) {
        puts(plugin_error_message(error));
    } else {
        plugin_report *report = plugin_inspect(runtime);
        for (size_t i = 0; i < report->plugin_count; i++)
            if (!report->plugins[i]->dispatcher)
                puts(report->plugins[i]->cached ? "cached" : "compiled");
        plugin_report_free(report);
    }
    plugin_error_free(error);
    plugin_runtime_destroy(runtime);
    return failed;
}
