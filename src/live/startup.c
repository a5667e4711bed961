#include "live/startup.h"

#include "base/descriptor.h"
#include "base/sized.h"
#include "device/gpu/gpu.h"
#include "live/durable.h"
#include "live/host.h"
#include "transaction/pipeline.h"

#include <errno.h>

#define DEFAULT_ARCHITECTURE "sm_90"

static gboolean open_device(plugin_runtime *runtime, const plugin_limits *limits, GError **error) {
    const plugin_runtime_options *options = &runtime->options;
    if (options->device > PLUGIN_DEVICE_NONE)
        return gp_fail(error, PLUGIN_ERROR_ARGUMENT, "%d is not a plugin_device",
                       (int)options->device);
    if (options->device == PLUGIN_DEVICE_AUTO || options->device == PLUGIN_DEVICE_GPU) {
        g_autoptr(GError) failure = NULL;
        GP_RESERVE_STANDARD_DESCRIPTORS(); // the driver keeps several open
        runtime->device = gp_gpu_new(options, limits, &failure);
        if (runtime->device)
            return TRUE;
        if (options->device == PLUGIN_DEVICE_GPU || options->context || options->ordinal ||
            gp_error_status(failure) != PLUGIN_ERROR_NO_DEVICE) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return FALSE;
        }
        gp_emit(runtime, PLUGIN_EVENT_WARNING, NULL, "warning: plugins will run on the CPU: %s",
                failure->message);
    }
    runtime->device =
        gp_cpu_new(options->device == PLUGIN_DEVICE_NONE ? NULL : &runtime->host_calls);
    return TRUE;
}

static char *choose_architecture(const plugin_runtime *runtime, int *driver_version) {
    if (runtime->device->kind == PLUGIN_DEVICE_GPU)
        *driver_version = ((const gp_gpu *)runtime->device)->cu.version;
    if (runtime->options.architecture)
        return g_strdup(runtime->options.architecture);
    if (runtime->device->architecture)
        return g_strdup(runtime->device->architecture);
    // A check is for this machine's GPU, if it has one, so that it also warms the cache for it.
    GP_RESERVE_STANDARD_DESCRIPTORS();
    gp_driver driver;
    CUdevice gpu = 0;
    g_autofree char *name = NULL;
    g_autofree char *architecture = NULL;
    const gboolean found = runtime->device->kind == PLUGIN_DEVICE_NONE &&
                           gp_driver_open(&driver, NULL) &&
                           driver.DeviceGet(&gpu, runtime->options.ordinal) == CUDA_SUCCESS &&
                           gp_driver_identify(&driver, gpu, &name, &architecture) == CUDA_SUCCESS;
    *driver_version = found ? driver.version : 0;
    return g_strdup(found ? architecture : DEFAULT_ARCHITECTURE);
}

static gboolean open_toolchain(plugin_runtime *runtime, const plugin_limits *limits,
                               GError **error) {
    int driver = 0;
    g_autofree char *architecture = choose_architecture(runtime, &driver);
    g_autoptr(GError) warning = NULL;
    runtime->cache_directory = gp_cache_directory(runtime->options.cache_directory);
    runtime->toolchain =
        gp_toolchain_new(architecture, driver, runtime->cache_directory, limits, &warning, error);
    if (warning)
        gp_emit(runtime, PLUGIN_EVENT_WARNING, runtime->cache_directory, "warning: %s",
                warning->message);
    return runtime->toolchain != NULL;
}

static gboolean load_builtin(plugin_runtime *runtime, GError **error) {
    runtime->device->on_fault = gp_note_fault;
    runtime->device->fault_data = runtime;
    runtime->builtin =
        gp_unit_compile_ours(runtime->toolchain, "gpuplug", "#include <builtin.cu>", error);
    if (!runtime->builtin)
        return FALSE;
    gp_model_index(runtime->model, runtime->builtin, runtime->slot_names->len);
    return gp_transaction_commit(gp_transaction_new(runtime), error);
}

gboolean gp_runtime_start(plugin_runtime *runtime, const plugin_runtime_options *options,
                          GError **error) {
    if (runtime->pending_fd < 0)
        return gp_fail_errno(error, errno, "cannot make a descriptor");
    runtime->host_calls = gp_host_calls_of(runtime);
    plugin_limits limits;
    return gp_sized_read(&runtime->options, sizeof runtime->options, options,
                         "plugin_runtime_options", error) &&
           gp_limits_read(&limits, runtime->options.limits, error) &&
           open_device(runtime, &limits, error) && open_toolchain(runtime, &limits, error) &&
           load_builtin(runtime, error);
}
