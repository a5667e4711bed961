// The versions that a runtime keeps, and a state directory that keeps them and all else for the
// next process. The rules in plugin.h apply.
#ifndef GPUPLUG_HISTORY_H
#define GPUPLUG_HISTORY_H

#include <gpuplug/transaction.h>

typedef struct plugin_version_info {
    unsigned version;
    int64_t time;       // when it was loaded, as in plugin_event
    const char *origin; // as in plugin_event
    const char *path;   // NULL for source in memory
    const char *hash;   // as in plugin_info
    bool live;
    bool faulted; // it has been blamed for a fault, and not released since
} plugin_version_info;

// A snapshot, as in inspect.h.
typedef struct plugin_version_list {
    size_t count;
    const plugin_version_info *const *versions; // oldest first
} plugin_version_list;

// Stores the good versions that are kept of a plugin or a file of the dispatcher, for the caller to
// free. The limit `versions` says how many. An unload forgets them.
PLUGIN_API plugin_status plugin_history(plugin_runtime *runtime, const char *name,
                                        plugin_version_list **list, plugin_error **error);

// Accepts NULL.
PLUGIN_API void plugin_version_list_free(plugin_version_list *list);

// Stores the source of one of those, or of the live one for version 0. With `file` it is that
// header or further file instead, named by its path or the end of it. The caller frees it with
// free().
PLUGIN_API plugin_status plugin_version_source(plugin_runtime *runtime, const char *name,
                                               unsigned version, const char *file, char **text,
                                               plugin_error **error);

// plugin_rollback() to any of them, or to the previous one for version 0. Any but that one is
// compiled again, with its headers as they were.
PLUGIN_API plugin_status plugin_rollback_to(plugin_runtime *runtime, const char *name,
                                            unsigned version, plugin_error **error);
PLUGIN_API plugin_status plugin_transaction_rollback_to(plugin_transaction *transaction,
                                                        const char *name, unsigned version,
                                                        plugin_error **error);

// Stores a manifest for what is live, to free with free(). It has the source itself of any version
// that is not in its file. Comments at its top name whatever it cannot express.
PLUGIN_API plugin_status plugin_export_manifest(plugin_runtime *runtime, char **text,
                                                plugin_error **error);

// Does what the option `state_directory` does, for a program that loads its dispatcher first. Call
// it before any plugin is loaded or any path watched, while no other thread uses the runtime.
PLUGIN_API plugin_status plugin_restore_state(plugin_runtime *runtime, const char *directory,
                                              plugin_error **error);

// Makes live what was held back after a fault, or could not be restored: the plugin, instance,
// named slot or value `name`, or all of them for NULL.
PLUGIN_API plugin_status plugin_release(plugin_runtime *runtime, const char *name,
                                        plugin_error **error);
PLUGIN_API plugin_status plugin_transaction_release(plugin_transaction *transaction,
                                                    const char *name, plugin_error **error);

// Tells the state directory, if there is one, of a fault that no call of this library has met: one
// from the program's own CUDA call, or a twin's crash. A signal handler may call it. Accepts NULL.
PLUGIN_API void plugin_note_fault(plugin_runtime *runtime);

#endif
