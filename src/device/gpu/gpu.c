// The CUDA device: its context, its errors and its buffers.
#include "device/gpu/gpu.h"

#include "base/error.h"
#include "device/gpu/blocks.h"
#include "device/gpu/commit.h"
#include "device/gpu/function_numbers.h"
#include "device/gpu/homes.h"
#include "device/gpu/kernel.h"
#include "device/gpu/module.h"
#include "device/gpu/operations.h"
#include "device/gpu/persistent.h"
#include "device/gpu/scratch.h"
#include "device/gpu/specialised.h"
#include "device/gpu/streams.h"
#include "device/gpu/values.h"

#include <string.h>

static gboolean check(gp_device *device, GError **error) {
    gp_gpu *gpu = (gp_gpu *)device;
    CUcontext current = NULL;
    return GP_CU(gpu, error, CtxGetCurrent, &current) && gp_context_check(gpu, current, error);
}

static gboolean allocate(gp_device *device, size_t bytes, void **buffer, GError **error) {
    gp_gpu *gpu = (gp_gpu *)device;
    g_auto(gp_context_scope) scope = {0};
    if (!gp_context_enter(&scope, gpu, TRUE, error))
        return FALSE;
    CUdeviceptr address = 0;
    gp_persistent_try_park(device);
    const gboolean allocated = GP_CU(gpu, error, MemAlloc, &address, bytes);
    gp_persistent_resume(device);
    *buffer = allocated ? gp_pointer_at(address) : NULL;
    return allocated;
}

static void free_buffer(gp_device *device, void *buffer) {
    gp_persistent_free_beside((gp_gpu *)device, gp_address_of(buffer));
}

static gboolean copy(gp_device *device, void *to, const void *from, size_t bytes,
                     plugin_stream stream, GError **error) {
    gp_gpu *gpu = (gp_gpu *)device;
    g_auto(gp_context_scope) scope = {0};
    return gp_context_enter(&scope, gpu, TRUE, error) &&
           GP_CU(gpu, error, MemcpyAsync, gp_address_of(to), gp_address_of(from), bytes, stream);
}

static gboolean wait_for(gp_device *device, plugin_stream stream, GError **error) {
    gp_gpu *gpu = (gp_gpu *)device;
    g_auto(gp_context_scope) scope = {0};
    return gp_context_enter(&scope, gpu, TRUE, error) &&
           GP_CU(gpu, error, StreamSynchronize, stream);
}

static gboolean wait_uncaptured(gp_device *device, plugin_stream stream, GError **error) {
    gp_gpu *gpu = (gp_gpu *)device;
    g_auto(gp_context_scope) scope = {0};
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    return gp_context_enter(&scope, gpu, TRUE, error) &&
           GP_CU(gpu, error, StreamIsCapturing, stream, &status) &&
           (status == CU_STREAM_CAPTURE_STATUS_NONE ? GP_CU(gpu, error, StreamSynchronize, stream)
                                                    : gp_refuse_capture("reading a value", error));
}

// Returns FALSE if the context is to stay retained: a graph of the program's or a running kernel
// still needs a module, or the device has been reset and a release could end the new context.
static gboolean release_resources(gp_gpu *gpu) {
    g_auto(gp_context_scope) scope = {0};
    gp_context_enter(&scope, gpu, TRUE, NULL);
    gpu->abandoned = !gp_persistent_clear(gpu);
    if (gpu->stream && gp_context_can_release(gpu) && gp_streams_drain(gpu, TRUE, NULL))
        gpu->cu.StreamSynchronize(gpu->stream);
    gp_streams_clear(gpu);
    gp_scratch_clear(gpu);
    gp_specialised_release(gpu);
    const gboolean unused = gp_modules_unload_all(gpu);
    gp_blocks_release(gpu);
    gp_homes_release(gpu);
    GP_RELEASE(gpu, StreamDestroy, gpu->stream);
    if (unused)
        GP_RELEASE(gpu, MemFreeHost, (void *)gpu->device.signals);
    gpu->device.signals = NULL; // so the request to park stands, for a kernel that is left running
    gp_persistent_resume(&gpu->device);
    return unused && gp_context_can_release(gpu);
}

static void destroy(gp_device *device) {
    gp_gpu *gpu = (gp_gpu *)device;
    if ((!gpu->shared || release_resources(gpu)) && gpu->retained)
        gpu->cu.DevicePrimaryCtxRelease(gpu->ordinal);
    if (gpu->shared)
        gp_context_leave(gpu);
    gp_streams_free(gpu->streams);
    gp_specialised_free(gpu->specialised);
    g_array_unref(gpu->spare_blocks);
    gp_homes_free(gpu->homes);
    gp_function_numbers_free(gpu->functions);
    g_ptr_array_unref(gpu->retired);
    g_ptr_array_unref(gpu->kernels);
    g_ptr_array_unref(gpu->scratch);
    gp_mutex_clear(&gpu->lock);
    gp_device_clear(device);
    g_free(gpu);
}

// A primary context stays current after a reset, and starts again only when it is retained. So in
// that case this finds none, and stores which GPU's it was.
static gboolean find_current_context(gp_gpu *gpu, int *ordinal, GError **error) {
    if (!GP_CU(gpu, error, CtxGetCurrent, &gpu->context))
        return FALSE;
    unsigned long long id = 0;
    CUdevice device = 0;
    if (gpu->context && gpu->cu.CtxGetId(gpu->context, &id) == CUDA_ERROR_CONTEXT_IS_DESTROYED) {
        gpu->context = NULL;
        if (gpu->cu.CtxGetDevice(&device) == CUDA_SUCCESS)
            *ordinal = device;
    }
    return TRUE;
}

static gboolean choose_context(gp_gpu *gpu, const plugin_runtime_options *options, GError **error) {
    int ordinal = options->ordinal;
    gpu->context = options->context;
    if (!gpu->context && options->device == PLUGIN_DEVICE_AUTO &&
        !find_current_context(gpu, &ordinal, error))
        return FALSE;
    if (gpu->context)
        return TRUE;
    if (ordinal < 0 || ordinal >= gpu->cu.gpus)
        return gp_fail(error, PLUGIN_ERROR_NO_DEVICE, "there is no GPU %d: the driver offers %d",
                       ordinal, gpu->cu.gpus);
    gpu->retained = GP_CU(gpu, error, DeviceGet, &gpu->ordinal, ordinal) &&
                    GP_CU(gpu, error, DevicePrimaryCtxRetain, &gpu->context, gpu->ordinal);
    return gpu->retained;
}

static gboolean make_signals(gp_gpu *gpu, GError **error) {
    void *signals = NULL;
    if (!GP_CU(gpu, error, MemHostAlloc, &signals, sizeof(gpuplug_signals),
               CU_MEMHOSTALLOC_DEVICEMAP))
        return FALSE;
    if (!GP_CU(gpu, error, PointerGetAttribute, &gpu->signals_id, CU_POINTER_ATTRIBUTE_BUFFER_ID,
               gp_address_of(signals))) {
        GP_RELEASE(gpu, MemFreeHost, signals);
        return FALSE;
    }
    gpu->device.signals = memset(signals, 0, sizeof(gpuplug_signals));
    return TRUE;
}

static gboolean acquire_resources(gp_gpu *gpu, GError **error) {
    g_auto(gp_context_scope) scope = {0};
    if (!gp_context_enter(&scope, gpu, TRUE, error) ||
        !GP_CU(gpu, error, CtxGetDevice, &gpu->ordinal) ||
        !gp_gpu_check(gpu,
                      gp_driver_identify(&gpu->cu, gpu->ordinal, &gpu->device.name,
                                         &gpu->device.architecture),
                      "cuDeviceGetAttribute", error) ||
        !GP_CU(gpu, error, DeviceGetAttribute, &gpu->multiprocessors,
               CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, gpu->ordinal) ||
        !gp_persistent_park(&gpu->device, error))
        return FALSE;
    const gboolean acquired =
        GP_CU(gpu, error, StreamCreate, &gpu->stream, CU_STREAM_NON_BLOCKING) &&
        gp_streams_start(gpu, error) && make_signals(gpu, error);
    gpu->device.own_stream = gpu->stream;
    gp_persistent_resume(&gpu->device);
    return acquired;
}

gp_device *gp_gpu_new(const plugin_runtime_options *options, const plugin_limits *limits,
                      GError **error) {
    static const gp_device_ops ops = {
        .destroy = destroy,
        .check = check,
        .park = gp_persistent_park,
        .try_park = gp_persistent_try_park,
        .resume = gp_persistent_resume,
        .load = gp_module_load,
        .discard = gp_module_discard,
        .begin_commit = gp_commit_begin,
        .end_commit = gp_commit_end,
        .publish = gp_commit_publish,
        .bind = gp_values_bind,
        .write = gp_values_write,
        .read = gp_values_read,
        .address = gp_values_address,
        .explain_pointer = gp_explain_pointer,
        .warm = gp_operations_warm,
        .operate = gp_operations_launch,
        .allocate = allocate,
        .free = free_buffer,
        .copy = copy,
        .wait = wait_for,
        .wait_uncaptured = wait_uncaptured,
    };
    gp_gpu *gpu = g_new0(gp_gpu, 1);
    gp_device_init(&gpu->device, &ops, PLUGIN_DEVICE_GPU);
    gpu->limits = *limits;
    gp_mutex_init(&gpu->lock, GP_RANK_GPU);
    gpu->streams = gp_streams_new();
    gpu->homes = gp_homes_new();
    gpu->functions = gp_function_numbers_new();
    gpu->specialised = gp_specialised_new();
    gpu->spare_blocks = g_array_new(FALSE, FALSE, sizeof(gp_block));
    gpu->retired = g_ptr_array_new();
    gpu->kernels = g_ptr_array_new_with_free_func((GDestroyNotify)gp_kernel_free);
    gpu->scratch = g_ptr_array_new();
    if (!gp_driver_open(&gpu->cu, error) || !choose_context(gpu, options, error) ||
        !gp_context_join(gpu, error) || !acquire_resources(gpu, error)) {
        destroy(&gpu->device);
        return NULL;
    }
    gp_operations_declare(gpu);
    return &gpu->device;
}
