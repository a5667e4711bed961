// The watcher thread: it follows watched paths, prepares the deferred changes again, and trims the
// worker pool, the cache and the state directory.
#ifndef GP_BACKGROUND_WATCHER_H
#define GP_BACKGROUND_WATCHER_H

#include "transaction/runtime.h"

typedef struct gp_watcher gp_watcher;

// Subscribes to the runtime, and starts the thread.
gp_watcher *gp_watcher_new(plugin_runtime *runtime, GError **error);

// The first waits for the watcher thread, after gp_runtime_stop(). Transactions may still end
// between that and the second. Both accept NULL.
void gp_watcher_join(gp_watcher *watcher);
void gp_watcher_free(gp_watcher *watcher);

// As plugin_watch().
gboolean gp_watcher_add(gp_watcher *watcher, const char *path, const plugin_watch_options *options,
                        GError **error);

// As plugin_rescan().
void gp_watcher_rescan(gp_watcher *watcher);

#endif
