#include "device/gpu/persistent.h"

#include "base/error.h"
#include "base/lock.h"
#include "base/thread.h"
#include "device/gpu/launch.h"

enum { SPIN_MS = 2, NAP_US = 100 };
#define HOLDER "its persistent launch"

struct gp_persistent {
    gp_gpu *gpu;
    gp_kernel *kernel;
    plugin_launch_config config; // owns its attributes
    GPtrArray *values;
    GArray *arguments; // what the values were made for
    CUevent returned;
    unsigned long long stream_id;
    gboolean counted; // in the streams' books
    gboolean stopped; // it stays listed until it has returned, since it would block a load
    gboolean parked;  // it was running when it was asked to park
    GError *failure;  // why it could not be launched again
};

static gboolean launch(const gp_persistent *persistent, GError **error) {
    gp_gpu *gpu = persistent->gpu;
    gp_gate_lock_shared(&gpu->device);
    gp_submission submission = {0};
    const gboolean launched =
        gp_submission_begin_uncaptured(&submission, gpu, persistent->config.stream,
                                       "a persistent kernel", error) &&
        gp_kernel_takes(persistent->kernel, persistent->arguments, HOLDER, error) &&
        gp_kernel_enqueue(persistent->kernel, &submission, &persistent->config,
                          persistent->values->pdata, error) &&
        GP_CU(gpu, error, EventRecord, persistent->returned, submission.stream);
    gp_submission_end(&submission);
    gp_gate_unlock(&gpu->device);
    return launched;
}

static void free_persistent(gp_persistent *persistent) {
    if (persistent->counted)
        gp_streams_remove_persistent(persistent->gpu, persistent->stream_id);
    GP_RELEASE(persistent->gpu, EventDestroy, persistent->returned);
    g_ptr_array_unref(persistent->values);
    g_array_unref(persistent->arguments);
    g_free((void *)persistent->config.attributes);
    g_clear_error(&persistent->failure);
    g_free(persistent);
}

static void lock(gp_context *context) {
    gp_rank_acquire(GP_RANK_PARK);
    g_rec_mutex_lock(&context->park_lock);
    context->park_depth++;
    context->parker = g_thread_self();
}

static void unlock(gp_context *context) {
    if (!--context->park_depth)
        context->parker = NULL;
    gp_rank_release(GP_RANK_PARK);
    g_rec_mutex_unlock(&context->park_lock);
}

// A runtime has one signal, so all of its kernels park.
static void signal_park(gp_context *context, gboolean park) {
    context->signalled = park;
    for (guint i = 0; !context->lost && i < context->gpus->len; i++) {
        volatile gpuplug_signals *signals = ((gp_gpu *)context->gpus->pdata[i])->device.signals;
        if (signals)
            __atomic_store_n(&signals->park, (unsigned)park, __ATOMIC_SEQ_CST);
    }
}

// A failure of the driver's is reported to `gpu`, which may belong to another runtime.
static gboolean await_return(gp_gpu *gpu, const gp_persistent *persistent, gint64 since,
                             GError **error) {
    const size_t park_ms = persistent->gpu->limits.park_ms;
    for (;;) {
        const CUresult result = gpu->cu.EventQuery(persistent->returned);
        if (result != CUDA_ERROR_NOT_READY)
            return gp_gpu_check(gpu, result, "cuEventQuery", error);
        const double waited = gp_ms_since(since);
        if (waited > (double)park_ms)
            return gp_fail(error, PLUGIN_ERROR_BUSY,
                           "the persistent kernel '%s' did not park within %zu ms; it must return "
                           "once plugin_should_park() is true",
                           gp_kernel_label(persistent->kernel), park_ms);
        if (waited > SPIN_MS)
            g_usleep(NAP_US);
    }
}

static gboolean ask_to_park(gp_gpu *gpu, GError **error) {
    gp_context *context = gpu->shared;
    g_auto(gp_context_scope) scope = {0};
    if (!context->persistent->len && !context->unfreed->len)
        return TRUE;
    if (!gp_context_enter(&scope, gpu, TRUE, error))
        return FALSE;
    for (guint i = 0; i < context->persistent->len; i++) {
        gp_persistent *each = context->persistent->pdata[i];
        each->parked |= gpu->cu.EventQuery(each->returned) != CUDA_SUCCESS;
    }
    const gint64 start = g_get_monotonic_time();
    if (!context->signalled)
        context->parked_at = start;
    if (context->persistent->len)
        signal_park(context, TRUE);
    for (guint i = 0; i < context->persistent->len; i++) {
        if (!await_return(gpu, context->persistent->pdata[i], start, error))
            return FALSE;
    }
    GP_EACH(const CUdeviceptr, memory, context->unfreed)
        GP_CU(gpu, NULL, MemFree, *memory);
    g_array_set_size(context->unfreed, 0);
    return TRUE;
}

gboolean gp_persistent_park(gp_device *device, GError **error) {
    gp_gpu *gpu = (gp_gpu *)device;
    lock(gpu->shared);
    if (ask_to_park(gpu, error))
        return TRUE;
    gp_persistent_resume(device);
    return FALSE;
}

void gp_persistent_try_park(gp_device *device) {
    gp_gpu *gpu = (gp_gpu *)device;
    lock(gpu->shared);
    ask_to_park(gpu, NULL);
}

void gp_persistent_free_beside(gp_gpu *gpu, CUdeviceptr memory) {
    lock(gpu->shared);
    g_array_append_val(gpu->shared->unfreed, memory);
    ask_to_park(gpu, NULL);
    gp_persistent_resume(&gpu->device);
}

static gboolean launch_can_wait(const gp_persistent *persistent) {
    gp_gate_lock_shared(&persistent->gpu->device);
    const gboolean can_wait = gp_kernel_launch_can_wait(persistent->kernel);
    gp_gate_unlock(&persistent->gpu->device);
    return can_wait;
}

// While the request to park stands, the kernel returns at once. That gets its first launch over
// with before any other is running again.
static gboolean launch_parked(gp_persistent *persistent, GError **error) {
    if (!launch(persistent, error))
        return FALSE;
    persistent->parked = TRUE;
    await_return(persistent->gpu, persistent, g_get_monotonic_time(), NULL);
    return TRUE;
}

static gboolean is_to_resume(const gp_persistent *persistent) {
    return persistent->parked && !persistent->failure && !persistent->stopped;
}

// One that has not parked whole may have lost some blocks, so it too gets a launch behind it.
static double launch_again(gp_gpu *gpu) {
    gp_context *context = gpu->shared;
    g_auto(gp_context_scope) scope = {0};
    gp_context_enter(&scope, gpu, TRUE, NULL);
    // The first in the list is launched with none running.
    for (guint i = 1; !context->lost && i < context->persistent->len; i++) {
        gp_persistent *each = context->persistent->pdata[i];
        if (is_to_resume(each) && launch_can_wait(each))
            launch_parked(each, &each->failure);
    }
    signal_park(context, FALSE);
    gboolean any = FALSE;
    for (guint i = 0; !context->lost && i < context->persistent->len; i++) {
        gp_persistent *each = context->persistent->pdata[i];
        if (is_to_resume(each))
            launch(each, &each->failure);
        any |= each->parked;
        each->parked = FALSE;
    }
    return any ? gp_ms_since(context->parked_at) : 0;
}

double gp_persistent_resume(gp_device *device) {
    gp_gpu *gpu = (gp_gpu *)device;
    gp_context *context = gpu->shared;
    const double paused = context->park_depth == 1 && context->signalled ? launch_again(gpu) : 0;
    unlock(context);
    return paused;
}

static gp_persistent *new_persistent(gp_gpu *gpu, gp_kernel *kernel,
                                     const plugin_launch_config *config, void *const *arguments,
                                     GError **error) {
    gp_gate_lock_shared(&gpu->device);
    g_autoptr(GArray) taken = gp_kernel_accepted_arguments(kernel, error);
    gp_gate_unlock(&gpu->device);
    if (!taken)
        return NULL;
    if (taken->len && !arguments) {
        gp_fail(error, PLUGIN_ERROR_ARGUMENT, "'%s' takes arguments", gp_kernel_label(kernel));
        return NULL;
    }
    gp_persistent *persistent = g_new0(gp_persistent, 1);
    persistent->gpu = gpu;
    persistent->kernel = kernel;
    persistent->arguments = g_array_ref(taken);
    persistent->config = *config;
    persistent->config.attributes =
        g_memdup2(config->attributes, config->attribute_count * sizeof(CUlaunchAttribute));
    persistent->values = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < taken->len; i++)
        g_ptr_array_add(persistent->values,
                        g_memdup2(arguments[i], g_array_index(taken, gp_argument, i).size));
    return persistent;
}

static gboolean start(gp_persistent *persistent, GError **error) {
    gp_gpu *gpu = persistent->gpu;
    g_auto(gp_context_scope) scope = {0};
    if (!gp_context_enter(&scope, gpu, TRUE, error) ||
        !GP_CU(gpu, error, EventCreate, &persistent->returned, CU_EVENT_DISABLE_TIMING) ||
        !GP_CU(gpu, error, StreamGetId, persistent->config.stream, &persistent->stream_id))
        return FALSE;
    gp_streams_add_persistent(gpu, persistent->stream_id);
    persistent->counted = TRUE;
    if (gpu->shared->persistent->len && launch_can_wait(persistent))
        ask_to_park(gpu, NULL);
    return gpu->shared->signalled ? launch_parked(persistent, error) : launch(persistent, error);
}

gp_persistent *gp_persistent_launch(gp_gpu *gpu, gp_kernel *kernel,
                                    const plugin_launch_config *config, void *const *arguments,
                                    GError **error) {
    lock(gpu->shared);
    gp_persistent *persistent = new_persistent(gpu, kernel, config, arguments, error);
    if (persistent && start(persistent, error))
        g_ptr_array_add(gpu->shared->persistent, persistent);
    else
        g_clear_pointer(&persistent, free_persistent);
    gp_persistent_resume(&gpu->device);
    return persistent;
}

gboolean gp_persistent_can_resume(gp_gpu *gpu, const gp_module *module, const plugin_slot *targets,
                                  GError **error) {
    for (guint i = 0; i < gpu->shared->persistent->len; i++) {
        const gp_persistent *each = gpu->shared->persistent->pdata[i];
        if (each->gpu == gpu && is_to_resume(each) &&
            !gp_kernel_will_take(each->kernel, module, targets, each->arguments, HOLDER, error))
            return FALSE;
    }
    return TRUE;
}

gboolean gp_persistent_clear(gp_gpu *gpu) {
    GPtrArray *all = gpu->shared->persistent;
    g_autoptr(GError) unparked = NULL;
    lock(gpu->shared);
    ask_to_park(gpu, &unparked);
    for (guint i = all->len; i > 0; i--) {
        if (((gp_persistent *)all->pdata[i - 1])->gpu == gpu)
            free_persistent(g_ptr_array_steal_index(all, i - 1));
    }
    return gp_error_status(unparked) != PLUGIN_ERROR_BUSY;
}

gboolean gp_persistent_stop(gp_gpu *gpu, gp_persistent *persistent, GError **error) {
    lock(gpu->shared);
    g_autoptr(GError) unparked = NULL;
    persistent->stopped = TRUE;
    ask_to_park(gpu, &unparked);
    g_autoptr(GError) failure = g_steal_pointer(&persistent->failure);
    g_auto(gp_context_scope) scope = {0};
    gp_context_enter(&scope, gpu, TRUE, NULL);
    const CUresult state = gpu->shared->lost ? CUDA_ERROR_CONTEXT_IS_DESTROYED
                                             : gpu->cu.EventQuery(persistent->returned);
    if (state != CUDA_ERROR_NOT_READY) {
        g_ptr_array_remove(gpu->shared->persistent, persistent);
        free_persistent(persistent);
    }
    gp_persistent_resume(&gpu->device);
    if (state != CUDA_SUCCESS && !failure)
        failure = g_steal_pointer(&unparked);
    const gboolean stopped = !failure;
    if (failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    return stopped;
}
