// A runtime's start and end.
#include "background/inliner.h"
#include "background/specialiser.h"
#include "background/watcher.h"
#include "live/durable.h"
#include "live/startup.h"
#include "transaction/pipeline.h"

static gboolean watch_paths(plugin_runtime *runtime, GError **error) {
    const plugin_runtime_options *options = &runtime->options;
    if (options->manifest && !gp_watcher_add(runtime->watcher, options->manifest, NULL, error))
        return FALSE;
    for (const char *const *path = options->directories; path && *path; path++) {
        if (!gp_watcher_add(runtime->watcher, *path, NULL, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean start_threads(plugin_runtime *runtime, GError **error) {
    runtime->inliner = gp_inliner_new(runtime);
    runtime->specialiser = gp_specialiser_new(runtime);
    runtime->watcher = gp_watcher_new(runtime, error);
    const char *state = runtime->options.state_directory;
    return runtime->watcher && (!state || gp_restore_state(runtime, state, error)) &&
           watch_paths(runtime, error);
}

plugin_status plugin_runtime_create(const plugin_runtime_options *options, plugin_runtime **runtime,
                                    plugin_error **error) {
    GP_REQUIRE(runtime != NULL, error);
    *runtime = NULL;
    const plugin_status usable = gp_check_glib_after_fork(error);
    if (usable != PLUGIN_OK)
        return usable;
    plugin_runtime *made = gp_runtime_new();
    GError *failure = NULL;
    if (!gp_runtime_start(made, options, &failure) || !start_threads(made, &failure))
        g_clear_pointer(&made, plugin_runtime_destroy);
    *runtime = made;
    return gp_finish(failure, error);
}

void plugin_runtime_destroy(plugin_runtime *runtime) {
    // An inherited runtime is left in memory: it may have been copied in the middle of a change.
    if (!runtime || gp_is_inherited(runtime))
        return;
    plugin_runtime_stop(runtime);
    plugin_transaction_drop(gp_queue_take_pending(runtime));
    gp_watcher_free(runtime->watcher);
    gp_inliner_free(runtime->inliner);
    gp_specialiser_free(runtime->specialiser);
    gp_runtime_free(runtime);
}

plugin_device plugin_runtime_device(const plugin_runtime *runtime) {
    return runtime->device->kind;
}

const char *plugin_runtime_device_name(const plugin_runtime *runtime) {
    return runtime->device->name;
}
