#include "device/persistent.h"

#include "base/error.h"
#include "base/thread.h"

enum { SPIN_MS = 2, NAP_US = 100 };

struct gp_persistent {
    gp_kernel *kernel;
    plugin_launch_config config; // owns its attributes
    GPtrArray *arguments;
    GArray *sizes;
    CUevent returned;
    gboolean stopped; // it stays listed until it has returned, since it would block a load
    gboolean parked;  // it was running when it was asked to park
    GError *failure;  // why it could not be launched again
};

static gboolean launch(gp_gpu *gpu, const gp_persistent *persistent, GError **error) {
    gp_device_hold(&gpu->device);
    gp_pass pass = {0};
    const gboolean launched = gp_pass_begin_uncaptured(&pass, gpu, persistent->config.stream,
                                                       "a persistent kernel", error) &&
                              gp_kernel_enqueue(persistent->kernel, &pass, &persistent->config,
                                                persistent->arguments->pdata, error) &&
                              GP_CU(gpu, error, EventRecord, persistent->returned, pass.stream);
    gp_pass_end(&pass);
    gp_device_release(&gpu->device);
    return launched;
}

static void free_persistent(const gp_gpu *gpu, gp_persistent *persistent) {
    if (persistent->returned)
        gpu->cu.EventDestroy(persistent->returned);
    g_ptr_array_unref(persistent->arguments);
    g_array_unref(persistent->sizes);
    g_free((void *)persistent->config.attributes);
    g_clear_error(&persistent->failure);
    g_free(persistent);
}

gp_persistent *gp_persistent_launch(gp_gpu *gpu, gp_kernel *kernel,
                                    const plugin_launch_config *config, void *const *arguments,
                                    GError **error) {
    g_autoptr(GMutexLocker) no_loads = g_mutex_locker_new(&gpu->park_lock);
    gp_device_hold(&gpu->device);
    g_autoptr(GArray) sizes = gp_kernel_argument_sizes(kernel, error);
    gp_device_release(&gpu->device);
    if (!sizes)
        return NULL;
    if (sizes->len && !arguments) {
        gp_fail(error, PLUGIN_ERROR_ARGUMENT, "'%s' takes arguments", gp_kernel_label(kernel));
        return NULL;
    }
    gp_persistent *persistent = g_new0(gp_persistent, 1);
    persistent->kernel = kernel;
    persistent->sizes = g_array_ref(sizes);
    persistent->config = *config;
    persistent->config.attributes =
        g_memdup2(config->attributes, config->attribute_count * sizeof(CUlaunchAttribute));
    persistent->arguments = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < sizes->len; i++)
        g_ptr_array_add(persistent->arguments,
                        g_memdup2(arguments[i], g_array_index(sizes, size_t, i)));

    g_auto(gp_visit) visit = {0};
    if (!gp_visit_begin(&visit, gpu, TRUE, error) ||
        !GP_CU(gpu, error, EventCreate, &persistent->returned, CU_EVENT_DISABLE_TIMING) ||
        !launch(gpu, persistent, error)) {
        free_persistent(gpu, persistent);
        return NULL;
    }
    g_ptr_array_add(gpu->persistent, persistent);
    return persistent;
}

static void signal_park(const gp_gpu *gpu, unsigned park) {
    __atomic_store_n(&gpu->device.signals->park, park, __ATOMIC_SEQ_CST);
}

static gboolean await_return(gp_gpu *gpu, const gp_persistent *persistent, GError **error) {
    for (;;) {
        const CUresult result = gpu->cu.EventQuery(persistent->returned);
        if (result != CUDA_ERROR_NOT_READY)
            return gp_gpu_check(gpu, result, "cuEventQuery", error);
        const double waited = gp_ms_since(gpu->parked_at);
        if (waited > (double)gpu->limits.park_ms)
            return gp_fail(error, PLUGIN_ERROR_BUSY,
                           "the persistent kernel '%s' did not park within %zu ms; it must return "
                           "once plugin_should_park() is true",
                           gp_kernel_label(persistent->kernel), gpu->limits.park_ms);
        if (waited > SPIN_MS)
            g_usleep(NAP_US);
    }
}

// There is one signal, so all of them park.
static gboolean ask_to_park(gp_gpu *gpu, GError **error) {
    g_auto(gp_visit) visit = {0};
    if (!gpu->persistent->len)
        return TRUE;
    if (!gp_visit_begin(&visit, gpu, TRUE, error))
        return FALSE;
    for (guint i = 0; i < gpu->persistent->len; i++) {
        gp_persistent *each = gpu->persistent->pdata[i];
        each->parked = gpu->cu.EventQuery(each->returned) != CUDA_SUCCESS;
    }
    gpu->parked_at = g_get_monotonic_time();
    signal_park(gpu, 1);
    for (guint i = 0; i < gpu->persistent->len; i++) {
        if (!await_return(gpu, gpu->persistent->pdata[i], error))
            return FALSE;
    }
    return TRUE;
}

gboolean gp_persistent_park(gp_device *device, GError **error) {
    gp_gpu *gpu = (gp_gpu *)device;
    g_mutex_lock(&gpu->park_lock);
    if (ask_to_park(gpu, error))
        return TRUE;
    gp_persistent_resume(device);
    return FALSE;
}

// One that has not parked whole may have lost some blocks, so it too gets a launch behind it.
double gp_persistent_resume(gp_device *device) {
    gp_gpu *gpu = (gp_gpu *)device;
    signal_park(gpu, 0);
    gboolean any = FALSE;
    for (guint i = 0; i < gpu->persistent->len; i++) {
        gp_persistent *each = gpu->persistent->pdata[i];
        if (each->parked && !each->failure && !each->stopped)
            launch(gpu, each, &each->failure);
        any |= each->parked;
        each->parked = FALSE;
    }
    const double paused = any ? gp_ms_since(gpu->parked_at) : 0;
    g_mutex_unlock(&gpu->park_lock);
    return paused;
}

gboolean gp_persistent_can_resume(gp_gpu *gpu, const gp_module *module, GError **error) {
    for (guint i = 0; i < gpu->persistent->len; i++) {
        const gp_persistent *each = gpu->persistent->pdata[i];
        if (each->parked && !each->stopped &&
            !gp_kernel_will_take(each->kernel, module, each->sizes, "its persistent launch", error))
            return FALSE;
    }
    return TRUE;
}

void gp_persistent_clear(gp_gpu *gpu) {
    while (gpu->persistent->len) {
        signal_park(gpu, 1);
        free_persistent(gpu, g_ptr_array_steal_index(gpu->persistent, 0));
    }
}

gboolean gp_persistent_stop(gp_gpu *gpu, gp_persistent *persistent, GError **error) {
    g_mutex_lock(&gpu->park_lock);
    g_autoptr(GError) unparked = NULL;
    persistent->stopped = TRUE;
    ask_to_park(gpu, &unparked);
    g_autoptr(GError) failure = g_steal_pointer(&persistent->failure);
    g_auto(gp_visit) visit = {0};
    gp_visit_begin(&visit, gpu, TRUE, NULL);
    const CUresult state = gpu->cu.EventQuery(persistent->returned);
    if (state != CUDA_ERROR_NOT_READY) {
        g_ptr_array_remove(gpu->persistent, persistent);
        free_persistent(gpu, persistent);
    }
    gp_persistent_resume(&gpu->device);
    if (state != CUDA_SUCCESS && !failure)
        failure = g_steal_pointer(&unparked);
    const gboolean stopped = !failure;
    if (failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    return stopped;
}
