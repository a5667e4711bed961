// Following files, and choosing the moment at which their changes go live. The rules in plugin.h
// apply.
#ifndef GPUPLUG_WATCH_H
#define GPUPLUG_WATCH_H

#include <gpuplug/transaction.h>

typedef struct plugin_watch_options {
    size_t size;
    const plugin_load_options *load; // as for plugin_transaction_load_path()
    bool keep_removed;               // a plugin stays loaded when its file goes
} plugin_watch_options;

// Loads what a directory, a manifest or a single .cu file holds now, and follows it and its headers
// for the runtime's life. A broken file in a directory is an event and not a failure; a broken
// manifest or single file fails this call, and is not watched. With a state directory that knows
// the path, only what has changed since is loaded, and any failure of that is an event.
PLUGIN_API plugin_status plugin_watch(plugin_runtime *runtime, const char *path,
                                      const plugin_watch_options *options, plugin_error **error);

// Has every watched path looked at again soon, for a change of which no notification came.
PLUGIN_API void plugin_rescan(plugin_runtime *runtime);

// A descriptor that polls readable while a prepared change waits, so never without `manual_commit`.
// Owned by the runtime; do not read or close it.
PLUGIN_API int plugin_pending_fd(const plugin_runtime *runtime);

// Commits the change that waits, if any. It never compiles, and is cheap when nothing waits.
// `committed` may be NULL.
PLUGIN_API plugin_status plugin_commit_pending(plugin_runtime *runtime, bool *committed,
                                               plugin_error **error);

// Takes over the prepared change that waits, or returns NULL: to compare its hash with other
// processes first, say. The caller commits or drops it. A dropped change is not offered again until
// its files change.
PLUGIN_API plugin_transaction *plugin_take_pending(plugin_runtime *runtime);

#endif
