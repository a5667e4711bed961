#include "device/gpu/context.h"

static GMutex contexts_lock;
static GSList *contexts;

static gp_context *acquire(unsigned long long id) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&contexts_lock);
    for (const GSList *each = contexts; each; each = each->next) {
        gp_context *known = each->data;
        if (known->id == id) {
            known->references++;
            return known;
        }
    }
    gp_context *context = g_new0(gp_context, 1);
    context->id = id;
    context->references = 1;
    g_rec_mutex_init(&context->park_lock);
    context->gpus = g_ptr_array_new();
    context->persistent = g_ptr_array_new();
    context->unfreed = g_array_new(FALSE, FALSE, sizeof(CUdeviceptr));
    contexts = g_slist_prepend(contexts, context);
    return context;
}

static void release(gp_context *context) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&contexts_lock);
    if (--context->references)
        return;
    contexts = g_slist_remove(contexts, context);
    g_rec_mutex_clear(&context->park_lock);
    g_ptr_array_unref(context->gpus);
    g_ptr_array_unref(context->persistent);
    g_array_unref(context->unfreed);
    g_free(context);
}

gboolean gp_context_join(gp_gpu *gpu, GError **error) {
    unsigned long long id = 0;
    if (!GP_CU(gpu, error, CtxGetId, gpu->context, &id))
        return FALSE;
    gpu->shared = acquire(id);
    g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&gpu->shared->park_lock);
    g_ptr_array_add(gpu->shared->gpus, gpu);
    return TRUE;
}

void gp_context_leave(gp_gpu *gpu) {
    g_rec_mutex_lock(&gpu->shared->park_lock);
    g_ptr_array_remove(gpu->shared->gpus, gpu);
    g_rec_mutex_unlock(&gpu->shared->park_lock);
    release(g_steal_pointer(&gpu->shared));
}

// The signals are freed with their context, and asking about an address needs no handle.
static gboolean signals_are_gone(const gp_gpu *gpu) {
    if (!gpu->device.signals)
        return FALSE;
    unsigned long long id = 0;
    const CUresult result = gpu->cu.PointerGetAttribute(&id, CU_POINTER_ATTRIBUTE_BUFFER_ID,
                                                        gp_address_of((void *)gpu->device.signals));
    return result == CUDA_SUCCESS ? id != gpu->signals_id : result == CUDA_ERROR_INVALID_VALUE;
}

gboolean gp_context_check(gp_gpu *gpu, CUcontext current, GError **error) {
    gp_context *context = gpu->shared;
    // A destroyed context's handle dangles, unless it is current or a primary context's.
    if (G_LIKELY(!context->lost) &&
        (current == gpu->context || gpu->retained || !signals_are_gone(gpu))) {
        unsigned long long id = 0;
        const CUresult result = gpu->cu.CtxGetId(gpu->context, &id);
        if (G_LIKELY(result == CUDA_SUCCESS && id == context->id))
            return TRUE;
        if (result != CUDA_SUCCESS && result != CUDA_ERROR_CONTEXT_IS_DESTROYED &&
            result != CUDA_ERROR_INVALID_CONTEXT && result != CUDA_ERROR_DEINITIALIZED)
            return gp_gpu_check(gpu, result, "cuCtxGetId", error);
    }
    context->lost = true;
    return gp_device_fail_for_good(
        &gpu->device,
        "this runtime's CUDA context has been destroyed, as by cudaDeviceReset() or "
        "cuCtxDestroy(), with its code and buffers; destroy the runtime, and create another",
        error);
}

gboolean gp_relax_capture_mode(gp_context_scope *scope, GError **error) {
    if (!scope->relaxed) {
        scope->mode = CU_STREAM_CAPTURE_MODE_RELAXED;
        scope->relaxed = GP_CU(scope->gpu, error, ThreadExchangeStreamCaptureMode, &scope->mode);
    }
    return scope->relaxed;
}

gboolean gp_context_enter(gp_context_scope *scope, gp_gpu *gpu, gboolean relaxed, GError **error) {
    *scope = (gp_context_scope){.gpu = gpu};
    CUcontext current = NULL;
    if (!GP_CU(gpu, error, CtxGetCurrent, &current) || !gp_context_check(gpu, current, error))
        return FALSE;
    if (current != gpu->context) {
        scope->pushed = GP_CU(gpu, error, CtxPushCurrent, gpu->context);
        if (!scope->pushed)
            return FALSE;
    }
    return !relaxed || gp_relax_capture_mode(scope, error);
}

void gp_context_exit(gp_context_scope *scope) {
    CUcontext ours = NULL;
    if (scope->relaxed)
        scope->gpu->cu.ThreadExchangeStreamCaptureMode(&scope->mode);
    if (scope->pushed)
        scope->gpu->cu.CtxPopCurrent(&ours);
    *scope = (gp_context_scope){0};
}

gboolean gp_context_require_parked(const gp_gpu *gpu, GError **error) {
    if (gp_context_is_parked(gpu))
        return TRUE;
    g_set_error_literal(error, GP_NEEDS_PARKING, 0, "persistent kernels must be parked first");
    return FALSE;
}
