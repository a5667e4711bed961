// The calls that are a transaction of one item.
#include "base/error.h"

#include <gpuplug/plugin.h>

static plugin_status commit_if(plugin_status added, plugin_transaction *transaction,
                               plugin_error **error) {
    if (added == PLUGIN_OK)
        return plugin_transaction_commit(transaction, error);
    plugin_transaction_drop(transaction);
    return added;
}

static plugin_status find_if(plugin_status committed, plugin_runtime *runtime, const char *name,
                             plugin_slot *slot) {
    if (slot)
        *slot = committed == PLUGIN_OK ? plugin_find(runtime, name) : 0;
    return committed;
}

plugin_status plugin_load(plugin_runtime *runtime, const char *path,
                          const plugin_load_options *options, plugin_error **error) {
    GP_REQUIRE(runtime != NULL && path != NULL, error);
    plugin_transaction *one = plugin_transaction_new(runtime);
    return commit_if(plugin_transaction_load(one, path, NULL, options, error), one, error);
}

plugin_status plugin_load_source(plugin_runtime *runtime, const char *name, const char *source,
                                 const plugin_load_options *options, plugin_error **error) {
    GP_REQUIRE(runtime != NULL && name != NULL && source != NULL, error);
    plugin_transaction *one = plugin_transaction_new(runtime);
    return commit_if(plugin_transaction_load(one, name, source, options, error), one, error);
}

plugin_status plugin_load_dispatcher(plugin_runtime *runtime, const char *path,
                                     const plugin_load_options *options, plugin_error **error) {
    GP_REQUIRE(runtime != NULL && path != NULL, error);
    plugin_transaction *one = plugin_transaction_new(runtime);
    return commit_if(plugin_transaction_load_dispatcher(one, path, NULL, options, error), one,
                     error);
}

plugin_status plugin_load_dispatcher_source(plugin_runtime *runtime, const char *name,
                                            const char *source, const plugin_load_options *options,
                                            plugin_error **error) {
    GP_REQUIRE(runtime != NULL && name != NULL && source != NULL, error);
    plugin_transaction *one = plugin_transaction_new(runtime);
    return commit_if(plugin_transaction_load_dispatcher(one, name, source, options, error), one,
                     error);
}

plugin_status plugin_unload(plugin_runtime *runtime, const char *name, plugin_error **error) {
    GP_REQUIRE(runtime != NULL && name != NULL, error);
    plugin_transaction *one = plugin_transaction_new(runtime);
    return commit_if(plugin_transaction_unload(one, name, error), one, error);
}

plugin_status plugin_rollback(plugin_runtime *runtime, const char *name, plugin_error **error) {
    GP_REQUIRE(runtime != NULL && name != NULL, error);
    plugin_transaction *one = plugin_transaction_new(runtime);
    return commit_if(plugin_transaction_rollback(one, name, error), one, error);
}

plugin_status plugin_declare_interface(plugin_runtime *runtime, const char *name,
                                       const plugin_interface_options *options,
                                       plugin_error **error) {
    GP_REQUIRE(runtime != NULL && name != NULL, error);
    plugin_transaction *one = plugin_transaction_new(runtime);
    return commit_if(plugin_transaction_declare_interface(one, name, options, error), one, error);
}

plugin_status plugin_inline(plugin_runtime *runtime, const char *name, bool wanted,
                            plugin_error **error) {
    GP_REQUIRE(runtime != NULL && name != NULL, error);
    plugin_transaction *one = plugin_transaction_new(runtime);
    return commit_if(plugin_transaction_inline(one, name, wanted, error), one, error);
}

plugin_status plugin_declare_slot(plugin_runtime *runtime, const char *name, const char *target,
                                  plugin_slot *slot, plugin_error **error) {
    GP_REQUIRE(runtime != NULL && name != NULL, error);
    plugin_transaction *one = plugin_transaction_new(runtime);
    return find_if(commit_if(plugin_transaction_bind(one, name, target, error), one, error),
                   runtime, name, slot);
}

plugin_status plugin_instantiate(plugin_runtime *runtime, const char *name, const char *function,
                                 const plugin_pair *parameters, plugin_slot *slot,
                                 plugin_error **error) {
    GP_REQUIRE(runtime != NULL && name != NULL, error);
    plugin_transaction *one = plugin_transaction_new(runtime);
    return find_if(commit_if(plugin_transaction_instantiate(one, name, function, parameters, error),
                             one, error),
                   runtime, name, slot);
}
