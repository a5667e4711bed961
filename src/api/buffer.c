// Allocating, copying and waiting, on either device.
#include "base/error.h"
#include "transaction/runtime.h"

plugin_status plugin_allocate(plugin_runtime *runtime, size_t bytes, void **buffer,
                              plugin_error **error) {
    GP_REQUIRE(runtime != NULL && buffer != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    GError *failure = NULL;
    *buffer = NULL;
    if (gp_device_check_fault(runtime->device, &failure) && bytes)
        runtime->device->ops->allocate(runtime->device, bytes, buffer, &failure);
    return gp_finish_call(runtime, failure, error);
}

void plugin_free(plugin_runtime *runtime, void *buffer) {
    if (buffer && !gp_is_inherited(runtime))
        runtime->device->ops->free(runtime->device, buffer);
}

plugin_status plugin_copy(plugin_runtime *runtime, void *to, const void *from, size_t bytes,
                          plugin_stream stream, plugin_error **error) {
    GP_REQUIRE(runtime != NULL && (!bytes || (to != NULL && from != NULL)), error);
    GP_REQUIRE_OWN(runtime, error);
    GError *failure = NULL;
    if (gp_device_check_fault(runtime->device, &failure) && bytes)
        runtime->device->ops->copy(runtime->device, to, from, bytes, stream, &failure);
    return gp_finish_call(runtime, failure, error);
}

plugin_status plugin_wait(plugin_runtime *runtime, plugin_stream stream, plugin_error **error) {
    GP_REQUIRE(runtime != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    GError *failure = NULL;
    if (gp_device_check_fault(runtime->device, &failure) &&
        runtime->device->ops->wait(runtime->device, stream, &failure))
        gp_check_finished_work(runtime, &failure);
    return gp_finish_call(runtime, failure, error);
}
