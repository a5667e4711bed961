// Loading and unloading, each as a transaction of one item.
#include "api/one_item.h"
#include "base/error.h"

plugin_status plugin_load(plugin_runtime *runtime, const char *path,
                          const plugin_load_options *options, plugin_error **error) {
    GP_REQUIRE(runtime != NULL && path != NULL, error);
    plugin_transaction *one = plugin_transaction_new(runtime);
    return gp_commit_if(plugin_transaction_load(one, path, NULL, options, error), one, error);
}

plugin_status plugin_load_source(plugin_runtime *runtime, const char *name, const char *source,
                                 const plugin_load_options *options, plugin_error **error) {
    GP_REQUIRE(runtime != NULL && name != NULL && source != NULL, error);
    plugin_transaction *one = plugin_transaction_new(runtime);
    return gp_commit_if(plugin_transaction_load(one, name, source, options, error), one, error);
}

plugin_status plugin_load_dispatcher(plugin_runtime *runtime, const char *path,
                                     const plugin_load_options *options, plugin_error **error) {
    GP_REQUIRE(runtime != NULL && path != NULL, error);
    plugin_transaction *one = plugin_transaction_new(runtime);
    return gp_commit_if(plugin_transaction_load_dispatcher(one, path, NULL, options, error), one,
                        error);
}

plugin_status plugin_load_dispatcher_source(plugin_runtime *runtime, const char *name,
                                            const char *source, const plugin_load_options *options,
                                            plugin_error **error) {
    GP_REQUIRE(runtime != NULL && name != NULL && source != NULL, error);
    plugin_transaction *one = plugin_transaction_new(runtime);
    return gp_commit_if(plugin_transaction_load_dispatcher(one, name, source, options, error), one,
                        error);
}

plugin_status plugin_unload(plugin_runtime *runtime, const char *name, plugin_error **error) {
    GP_REQUIRE(runtime != NULL && name != NULL, error);
    plugin_transaction *one = plugin_transaction_new(runtime);
    return gp_commit_if(plugin_transaction_unload(one, name, error), one, error);
}

plugin_status plugin_rollback(plugin_runtime *runtime, const char *name, plugin_error **error) {
    GP_REQUIRE(runtime != NULL && name != NULL, error);
    plugin_transaction *one = plugin_transaction_new(runtime);
    return gp_commit_if(plugin_transaction_rollback(one, name, error), one, error);
}

plugin_status plugin_declare_interface(plugin_runtime *runtime, const char *name,
                                       const plugin_interface_options *options,
                                       plugin_error **error) {
    GP_REQUIRE(runtime != NULL && name != NULL, error);
    plugin_transaction *one = plugin_transaction_new(runtime);
    return gp_commit_if(plugin_transaction_declare_interface(one, name, options, error), one,
                        error);
}
