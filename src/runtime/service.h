// The runtime's background thread: it follows watched paths, prepares the submitted transactions
// that had to give up their turn, and tidies the worker pool and the cache.
#ifndef GP_RUNTIME_SERVICE_H
#define GP_RUNTIME_SERVICE_H

#include "runtime/runtime.h"

gboolean gp_service_start(plugin_runtime *runtime, GError **error);

// These accept a runtime whose service has not started. Between the two, transactions may still
// end.
void gp_service_stop(plugin_runtime *runtime);
void gp_service_free(plugin_runtime *runtime);

// `changed` says that bindings or plugins have changed, so that a refused edit may now fit.
void gp_service_wake(plugin_runtime *runtime, gboolean changed);

// As plugin_watch().
gboolean gp_service_watch(plugin_runtime *runtime, const char *path,
                          const plugin_watch_options *options, GError **error);

#endif
