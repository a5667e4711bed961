// Calls from host code, through the twins.
#ifndef GP_LIVE_HOST_H
#define GP_LIVE_HOST_H

#include "transaction/runtime.h"

// As plugin_host_acquire() and plugin_host_release().
plugin_host_function *gp_host_acquire(plugin_runtime *runtime, plugin_slot number,
                                      const char *signature, GError **error);
void gp_host_release(plugin_host_function *function);

// What calls an acquired function with arguments that are given by their addresses.
gpuplug_twin_apply gp_host_apply_of(const plugin_host_function *function);

// The functions through which twins call slots.
gp_host_calls gp_host_calls_of(plugin_runtime *runtime);

#endif
