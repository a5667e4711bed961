// A runtime's start and end.
#include "transaction/runtime.h"

#include "background/inliner.h"
#include "background/watcher.h"
#include "base/descriptor.h"
#include "base/error.h"
#include "base/sized.h"
#include "device/gpu/gpu.h"
#include "transaction/transaction.h"

#include <errno.h>
#include <sys/eventfd.h>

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

static char *choose_architecture(const plugin_runtime *runtime) {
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
    return g_strdup(found ? architecture : DEFAULT_ARCHITECTURE);
}

static gboolean open_toolchain(plugin_runtime *runtime, const plugin_limits *limits,
                               GError **error) {
    g_autofree char *architecture = choose_architecture(runtime);
    g_autoptr(GError) warning = NULL;
    runtime->cache_directory = gp_cache_directory(runtime->options.cache_directory);
    runtime->toolchain =
        gp_toolchain_new(architecture, runtime->cache_directory, limits, &warning, error);
    if (warning)
        gp_emit(runtime, PLUGIN_EVENT_WARNING, runtime->cache_directory, "warning: %s",
                warning->message);
    return runtime->toolchain != NULL;
}

static gboolean load_builtin(plugin_runtime *runtime, GError **error) {
    g_autoptr(gp_change) change = gp_change_new_load(GP_CHANGE_DISPATCHER, NULL, "gpuplug",
                                                     "#include <builtin.cu>", NULL, error);
    // Limits on users' code do not apply to ours.
    gp_toolchain unlimited = *runtime->toolchain;
    gp_limits_read(&unlimited.limits, NULL, NULL);
    g_autoptr(gp_source) source = gp_source_new(change, NULL, &unlimited.limits, error);
    source->ours = TRUE;
    runtime->builtin = gp_unit_compile(&unlimited, source, NULL, error);
    if (!runtime->builtin)
        return FALSE;
    gp_model_index(runtime->model, runtime->builtin, runtime->slot_names->len);
    return gp_transaction_commit(plugin_transaction_new(runtime), error);
}

static gboolean watch_paths(plugin_runtime *runtime, GError **error) {
    const plugin_runtime_options *options = &runtime->options;
    if (options->manifest && !gp_watcher_watch(runtime, options->manifest, NULL, error))
        return FALSE;
    for (const char *const *path = options->directories; path && *path; path++) {
        if (!gp_watcher_watch(runtime, *path, NULL, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean start(plugin_runtime *runtime, const plugin_runtime_options *options,
                      GError **error) {
    plugin_limits limits;
    if (runtime->pending_fd < 0)
        return gp_fail_errno(error, errno, "cannot make a descriptor");
    return gp_sized_read(&runtime->options, sizeof runtime->options, options,
                         "plugin_runtime_options", error) &&
           gp_limits_read(&limits, runtime->options.limits, error) &&
           open_device(runtime, &limits, error) && open_toolchain(runtime, &limits, error) &&
           load_builtin(runtime, error) && gp_watcher_start(runtime, error) &&
           watch_paths(runtime, error);
}

static void free_failure(void *data) {
    gp_failure *failure = data;
    g_free(failure->path);
    g_free(failure->message);
    g_free(failure);
}

plugin_status plugin_runtime_create(const plugin_runtime_options *options, plugin_runtime **runtime,
                                    plugin_error **error) {
    GP_REQUIRE(runtime != NULL, error);
    *runtime = NULL;
    const plugin_status usable = gp_check_glib_after_fork(error);
    if (usable != PLUGIN_OK)
        return usable;
    plugin_runtime *made = g_new0(plugin_runtime, 1);
    g_mutex_init(&made->event_lock);
    g_mutex_init(&made->kernel_lock);
    g_mutex_init(&made->lock);
    g_cond_init(&made->changed);
    made->fork_depth = gp_fork_stamp();
    made->host_calls = gp_host_calls_of(made);
    made->kernels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    made->model = gp_model_new();
    made->slot_names = gp_strings_new();
    g_ptr_array_add(made->slot_names, NULL);
    made->slot_numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    made->versions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    made->failures = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_failure);
    made->missing = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    made->deferred = gp_changes_new();
    made->pending_fd = GP_OPEN(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));

    GError *failure = NULL;
    if (!start(made, options, &failure))
        g_clear_pointer(&made, plugin_runtime_destroy);
    *runtime = made;
    return gp_finish(failure, error);
}

void plugin_runtime_destroy(plugin_runtime *runtime) {
    // An inherited runtime is left in memory: it may have been copied in the middle of a change.
    if (!runtime || gp_is_inherited(runtime))
        return;
    g_mutex_lock(&runtime->lock);
    runtime->stopping = TRUE;
    g_cond_broadcast(&runtime->changed);
    g_mutex_unlock(&runtime->lock);

    gp_watcher_stop(runtime);
    gp_inliner_stop(runtime);
    plugin_transaction_drop(plugin_take_pending(runtime));
    gp_watcher_free(runtime);

    if (runtime->device)
        runtime->device->ops->destroy(runtime->device);
    gp_model_free(runtime->model);
    g_clear_pointer(&runtime->builtin, gp_unit_unref);
    g_clear_pointer(&runtime->toolchain, gp_toolchain_free);
    g_hash_table_unref(runtime->kernels);
    g_ptr_array_unref(runtime->slot_names);
    g_hash_table_unref(runtime->slot_numbers);
    g_hash_table_unref(runtime->versions);
    g_hash_table_unref(runtime->failures);
    g_hash_table_unref(runtime->missing);
    g_ptr_array_unref(runtime->deferred);
    g_free(runtime->last_error);
    g_free(runtime->cache_directory);
    gp_close(runtime->pending_fd);
    g_cond_clear(&runtime->changed);
    g_mutex_clear(&runtime->lock);
    g_mutex_clear(&runtime->kernel_lock);
    g_mutex_clear(&runtime->event_lock);
    g_free(runtime);
}

plugin_device plugin_runtime_device(const plugin_runtime *runtime) {
    return runtime->device->kind;
}

const char *plugin_runtime_device_name(const plugin_runtime *runtime) {
    return runtime->device->name;
}

gp_gpu *gp_require_gpu(plugin_runtime *runtime, const char *what, GError **error) {
    if (runtime->device->kind != PLUGIN_DEVICE_GPU)
        gp_fail(error, PLUGIN_ERROR_UNSUPPORTED, "%s needs a GPU, and this runtime's device is: %s",
                what, runtime->device->name);
    else if (gp_device_check_fault(runtime->device, error))
        return (gp_gpu *)runtime->device;
    return NULL;
}
