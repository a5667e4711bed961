// Kernel handles and their attributes.
#include "api/kernels.h"

#include "base/error.h"
#include "live/kernel_lookup.h"

static plugin_kernel *handle_for(plugin_runtime *runtime, const char *name, plugin_slot slot) {
    GP_LOCK_SCOPE(&runtime->kernel_lock);
    g_autofree char *key = g_strdup_printf("%u %s", slot, slot ? "" : name);
    plugin_kernel *kernel = g_hash_table_lookup(runtime->kernels, key);
    if (!kernel) {
        kernel = g_new0(plugin_kernel, 1);
        kernel->runtime = runtime;
        if (runtime->device->kind == PLUGIN_DEVICE_GPU)
            kernel->kernel = gp_kernel_new((gp_gpu *)runtime->device, name, slot);
        g_hash_table_insert(runtime->kernels, g_steal_pointer(&key), kernel);
    }
    return kernel;
}

static plugin_kernel *get(plugin_runtime *runtime, const char *name, GError **error) {
    plugin_slot slot = 0;
    if (!gp_find_kernel(runtime, name, &slot, error))
        return NULL;
    plugin_kernel *kernel = handle_for(runtime, name, slot);
    return !kernel->kernel || (gp_kernel_warm(kernel->kernel, error) &&
                               gp_kernel_accept_arguments(kernel->kernel, error))
               ? kernel
               : NULL;
}

plugin_status plugin_kernel_get(plugin_runtime *runtime, const char *name, plugin_kernel **kernel,
                                plugin_error **error) {
    GP_REQUIRE(runtime != NULL && name != NULL && kernel != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    GError *failure = NULL;
    *kernel =
        gp_device_check_fault(runtime->device, &failure) ? get(runtime, name, &failure) : NULL;
    return gp_finish_call(runtime, failure, error);
}

static gboolean enter(const plugin_kernel *kernel, GError **error) {
    gp_gate_lock_shared(kernel->runtime->device);
    return gp_require_gpu(kernel->runtime, "a kernel", error) != NULL;
}

static plugin_status leave(const plugin_kernel *kernel, GError *failure, plugin_error **error) {
    gp_gate_unlock(kernel->runtime->device);
    return gp_finish_call(kernel->runtime, failure, error);
}

plugin_status plugin_kernel_set_attribute(plugin_kernel *kernel, int attribute, int value,
                                          plugin_error **error) {
    GP_REQUIRE(kernel != NULL, error);
    GP_REQUIRE_OWN(kernel->runtime, error);
    GError *failure = NULL;
    if (enter(kernel, &failure))
        gp_kernel_set_attribute(kernel->kernel, attribute, value, &failure);
    return leave(kernel, failure, error);
}

plugin_status plugin_kernel_get_attribute(plugin_kernel *kernel, int attribute, int *value,
                                          plugin_error **error) {
    GP_REQUIRE(kernel != NULL && value != NULL, error);
    GP_REQUIRE_OWN(kernel->runtime, error);
    GError *failure = NULL;
    if (enter(kernel, &failure))
        gp_kernel_get_attribute(kernel->kernel, attribute, value, &failure);
    return leave(kernel, failure, error);
}

plugin_status plugin_kernel_occupancy(plugin_kernel *kernel, unsigned block_threads,
                                      size_t shared_bytes, unsigned *per_multiprocessor,
                                      unsigned *per_device, plugin_error **error) {
    GP_REQUIRE(kernel != NULL, error);
    GP_REQUIRE_OWN(kernel->runtime, error);
    GError *failure = NULL;
    if (enter(kernel, &failure))
        gp_kernel_occupancy(kernel->kernel, block_threads, shared_bytes, per_multiprocessor,
                            per_device, &failure);
    return leave(kernel, failure, error);
}
