// Kernel handles, their attributes, and launches.
#include "api/kernel_handle.h"
#include "base/error.h"
#include "base/sized.h"
#include "device/gpu/launch.h"
#include "device/gpu/persistent.h"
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

struct plugin_persistent {
    plugin_runtime *runtime;
    gp_persistent *persistent;
};

static gp_gpu *begin_launch(const plugin_kernel *kernel, const plugin_launch_config *given,
                            plugin_launch_config *config, GError **error) {
    gp_gpu *gpu = gp_require_gpu(kernel->runtime, "launching a kernel", error);
    return gpu && gp_sized_read(config, sizeof *config, given, "plugin_launch_config", error) &&
                   gp_check_bad_calls(kernel->runtime, error)
               ? gpu
               : NULL;
}

typedef struct kernel_launch {
    plugin_runtime *runtime;
    gp_kernel *kernel;
    const plugin_launch_config *config;
    void *const *arguments;
    const gp_passed *passed;
} kernel_launch;

// The submission finds out whether the context is lost, which has to be known before the signals
// are read for a bad call.
static gboolean enqueue_kernel(const void *data, GError **error) {
    const kernel_launch *work = data;
    g_auto(gp_submission) submission = {0};
    return gp_submission_begin(&submission, (gp_gpu *)work->runtime->device, work->config->stream,
                               error) &&
           gp_check_bad_calls(work->runtime, error) &&
           gp_kernel_launch(work->kernel, &submission, work->config, work->arguments, work->passed,
                            error);
}

static plugin_status launch(plugin_kernel *kernel, const plugin_launch_config *given,
                            void *const *arguments, const gp_passed *passed, plugin_error **error) {
    plugin_runtime *runtime = kernel->runtime;
    GError *failure = NULL;
    plugin_launch_config config;
    const kernel_launch work = {runtime, kernel->kernel, given, arguments, passed};
    if (G_LIKELY(kernel->kernel && !runtime->device->fault && given->size == sizeof config))
        gp_device_submit(runtime->device, enqueue_kernel, &work, &failure);
    else if (begin_launch(kernel, given, &config, &failure))
        gp_device_submit(runtime->device, enqueue_kernel,
                         &(kernel_launch){runtime, kernel->kernel, &config, arguments, passed},
                         &failure);
    return gp_finish_call(runtime, failure, error);
}

plugin_status plugin_launch(plugin_kernel *kernel, const plugin_launch_config *config,
                            void *const *arguments, plugin_error **error) {
    GP_REQUIRE(kernel != NULL && config != NULL, error);
    GP_REQUIRE_OWN(kernel->runtime, error);
    return launch(kernel, config, arguments, NULL, error);
}

plugin_status plugin_launch_checked(plugin_kernel *kernel, const plugin_launch_config *config,
                                    void *const *arguments, const size_t *sizes, size_t count,
                                    plugin_error **error) {
    GP_REQUIRE(kernel != NULL && config != NULL && (!count || (arguments && sizes)), error);
    GP_REQUIRE_OWN(kernel->runtime, error);
    return launch(kernel, config, arguments, &(gp_passed){sizes, NULL, count}, error);
}

plugin_status plugin_launch_converted(plugin_kernel *kernel, const plugin_launch_config *config,
                                      void *const *arguments, const size_t *sizes,
                                      const plugin_argument_kind *kinds, size_t count,
                                      plugin_error **error) {
    GP_REQUIRE(kernel != NULL && config != NULL && (!count || (arguments && sizes && kinds)),
               error);
    GP_REQUIRE_OWN(kernel->runtime, error);
    return launch(kernel, config, arguments, &(gp_passed){sizes, kinds, count}, error);
}

plugin_status plugin_persistent_launch(plugin_kernel *kernel, const plugin_launch_config *config,
                                       void *const *arguments, plugin_persistent **persistent,
                                       plugin_error **error) {
    GP_REQUIRE(kernel != NULL && config != NULL && persistent != NULL, error);
    GP_REQUIRE_OWN(kernel->runtime, error);
    GError *failure = NULL;
    plugin_launch_config own;
    gp_gpu *gpu = begin_launch(kernel, config, &own, &failure);
    const plugin_persistent made = {
        kernel->runtime,
        gpu ? gp_persistent_launch(gpu, kernel->kernel, &own, arguments, &failure) : NULL};
    *persistent = made.persistent ? g_memdup2(&made, sizeof made) : NULL;
    return gp_finish_call(kernel->runtime, failure, error);
}

plugin_status plugin_persistent_stop(plugin_persistent *persistent, plugin_error **error) {
    if (!persistent)
        return PLUGIN_OK;
    GP_REQUIRE_OWN(persistent->runtime, error);
    plugin_runtime *runtime = persistent->runtime;
    GError *failure = NULL;
    gp_persistent_stop((gp_gpu *)runtime->device, persistent->persistent, &failure);
    g_free(persistent);
    return gp_finish_call(runtime, failure, error);
}
