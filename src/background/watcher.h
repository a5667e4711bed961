// The runtime's background thread: it follows watched paths, prepares the submitted transactions
// that had to give up their turn, and tidies the worker pool and the cache.
#ifndef GP_BACKGROUND_WATCHER_H
#define GP_BACKGROUND_WATCHER_H

#include "transaction/runtime.h"

gboolean gp_watcher_start(plugin_runtime *runtime, GError **error);

// These accept a runtime whose service has not started. Between the two, transactions may still
// end.
void gp_watcher_stop(plugin_runtime *runtime);
void gp_watcher_free(plugin_runtime *runtime);

// `changed` says that bindings or plugins have changed, so that a refused edit may now fit.
void gp_watcher_wake(plugin_runtime *runtime, gboolean changed);

// As plugin_watch().
gboolean gp_watcher_watch(plugin_runtime *runtime, const char *path,
                          const plugin_watch_options *options, GError **error);

#endif
