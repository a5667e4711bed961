// Calling a slot from host code.
#include "live/host.h"

plugin_status plugin_host_acquire(plugin_runtime *runtime, plugin_slot slot, const char *signature,
                                  plugin_host_function **function, plugin_error **error) {
    GP_REQUIRE(runtime != NULL && signature != NULL && function != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    GError *failure = NULL;
    *function = gp_device_check_fault(runtime->device, &failure)
                    ? gp_host_acquire(runtime, slot, signature, &failure)
                    : NULL;
    return gp_finish_call(runtime, failure, error);
}

void plugin_host_release(plugin_host_function *function) {
    gp_host_release(function);
}
