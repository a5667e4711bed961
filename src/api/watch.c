// Following files, and committing the change that is pending.
#include "background/watcher.h"
#include "transaction/pipeline.h"

plugin_status plugin_watch(plugin_runtime *runtime, const char *path,
                           const plugin_watch_options *options, plugin_error **error) {
    GP_REQUIRE(runtime != NULL && path != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    GError *failure = NULL;
    gp_watcher_add(runtime->watcher, path, options, &failure);
    return gp_finish_call(runtime, failure, error);
}

void plugin_rescan(plugin_runtime *runtime) {
    if (runtime && !gp_is_inherited(runtime))
        gp_watcher_rescan(runtime->watcher);
}

int plugin_pending_fd(const plugin_runtime *runtime) {
    return gp_is_inherited(runtime) ? -1 : runtime->pending_fd;
}

plugin_status plugin_commit_pending(plugin_runtime *runtime, bool *committed,
                                    plugin_error **error) {
    GP_REQUIRE(runtime != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    plugin_transaction *pending = plugin_take_pending(runtime);
    GError *failure = NULL;
    const gboolean done = pending && gp_transaction_commit(pending, &failure);
    if (!pending)
        gp_device_check_fault(runtime->device, &failure);
    if (committed)
        *committed = done;
    return gp_finish_call(runtime, failure, error);
}

plugin_transaction *plugin_take_pending(plugin_runtime *runtime) {
    return gp_is_inherited(runtime) ? NULL : gp_queue_take_pending(runtime);
}
