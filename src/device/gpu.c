// The CUDA device: its context, its errors and its buffers.
#include "device/gpu.h"

#include "base/error.h"
#include "device/gate.h"
#include "device/handover.h"
#include "device/kernel.h"
#include "device/module.h"
#include "device/operations.h"
#include "device/persistent.h"

#include <string.h>

static gboolean is_sticky(CUresult result) {
    switch (result) {
    case CUDA_ERROR_ECC_UNCORRECTABLE:
    case CUDA_ERROR_CONTAINED:
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_LAUNCH_FAILED:
    case CUDA_ERROR_TENSOR_MEMORY_LEAK:
        return TRUE;
    default:
        return FALSE;
    }
}

gboolean gp_gpu_check(gp_gpu *gpu, CUresult result, const char *function, GError **error) {
    if (G_LIKELY(result == CUDA_SUCCESS))
        return TRUE;
    g_autofree char *why = gp_driver_describe(&gpu->cu, result);
    if (is_sticky(result))
        return gp_device_fault(&gpu->device, why, error);
    return gp_fail(error, PLUGIN_ERROR_DRIVER, "%s failed: %s", function, why);
}

gboolean gp_visit_relax(gp_visit *visit, GError **error) {
    if (!visit->relaxed) {
        visit->mode = CU_STREAM_CAPTURE_MODE_RELAXED;
        visit->relaxed = GP_CU(visit->gpu, error, ThreadExchangeStreamCaptureMode, &visit->mode);
    }
    return visit->relaxed;
}

gboolean gp_visit_begin(gp_visit *visit, gp_gpu *gpu, gboolean relaxed, GError **error) {
    *visit = (gp_visit){.gpu = gpu};
    CUcontext current = NULL;
    if (!GP_CU(gpu, error, CtxGetCurrent, &current))
        return FALSE;
    if (current != gpu->context) {
        visit->pushed = GP_CU(gpu, error, CtxPushCurrent, gpu->context);
        if (!visit->pushed)
            return FALSE;
    }
    return !relaxed || gp_visit_relax(visit, error);
}

void gp_visit_end(gp_visit *visit) {
    CUcontext ours = NULL;
    if (visit->relaxed)
        visit->gpu->cu.ThreadExchangeStreamCaptureMode(&visit->mode);
    if (visit->pushed)
        visit->gpu->cu.CtxPopCurrent(&ours);
    *visit = (gp_visit){0};
}

static gboolean allocate(gp_device *device, size_t bytes, void **buffer, GError **error) {
    gp_gpu *gpu = (gp_gpu *)device;
    g_auto(gp_visit) visit = {0};
    CUdeviceptr address = 0;
    if (!gp_visit_begin(&visit, gpu, TRUE, error) || !GP_CU(gpu, error, MemAlloc, &address, bytes))
        return FALSE;
    *buffer = gp_pointer_at(address);
    return TRUE;
}

static void free_buffer(gp_device *device, void *buffer) {
    gp_gpu *gpu = (gp_gpu *)device;
    g_auto(gp_visit) visit = {0};
    if (gp_visit_begin(&visit, gpu, TRUE, NULL))
        GP_CU(gpu, NULL, MemFree, gp_address_of(buffer));
}

static gboolean copy(gp_device *device, void *to, const void *from, size_t bytes,
                     plugin_stream stream, GError **error) {
    gp_gpu *gpu = (gp_gpu *)device;
    g_auto(gp_visit) visit = {0};
    return gp_visit_begin(&visit, gpu, TRUE, error) &&
           GP_CU(gpu, error, MemcpyAsync, gp_address_of(to), gp_address_of(from), bytes, stream);
}

static gboolean wait_for(gp_device *device, plugin_stream stream, GError **error) {
    gp_gpu *gpu = (gp_gpu *)device;
    g_auto(gp_visit) visit = {0};
    return gp_visit_begin(&visit, gpu, TRUE, error) && GP_CU(gpu, error, StreamSynchronize, stream);
}

static gboolean settle(gp_device *device, plugin_stream stream, GError **error) {
    gp_gpu *gpu = (gp_gpu *)device;
    g_auto(gp_visit) visit = {0};
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    return gp_visit_begin(&visit, gpu, TRUE, error) &&
           GP_CU(gpu, error, StreamIsCapturing, stream, &status) &&
           (status == CU_STREAM_CAPTURE_STATUS_NONE ? GP_CU(gpu, error, StreamSynchronize, stream)
                                                    : gp_refuse_capture("reading a value", error));
}

// Returns FALSE if a graph of the program's still needs a module, and so the signals and context.
static gboolean release_resources(gp_gpu *gpu) {
    g_auto(gp_visit) visit = {0};
    gp_visit_begin(&visit, gpu, TRUE, NULL);
    gp_persistent_clear(gpu);
    if (gpu->stream && gp_gate_drain(gpu, NULL))
        gpu->cu.StreamSynchronize(gpu->stream);
    gp_gate_clear(gpu);
    const gboolean unused = gp_modules_unload_all(gpu);
    if (gpu->pool)
        gpu->cu.MemPoolDestroy(gpu->pool);
    if (gpu->stream)
        gpu->cu.StreamDestroy(gpu->stream);
    if (gpu->device.signals && unused)
        gpu->cu.MemFreeHost((void *)gpu->device.signals);
    return unused;
}

static void destroy(gp_device *device) {
    gp_gpu *gpu = (gp_gpu *)device;
    if (gpu->context && release_resources(gpu) && gpu->retained)
        gpu->cu.DevicePrimaryCtxRelease(gpu->ordinal);
    g_hash_table_unref(gpu->lanes);
    g_ptr_array_unref(gpu->retired);
    g_ptr_array_unref(gpu->kernels);
    g_ptr_array_unref(gpu->persistent);
    g_mutex_clear(&gpu->lock);
    g_mutex_clear(&gpu->park_lock);
    gp_device_clear(device);
    g_free(gpu);
}

static gboolean choose_context(gp_gpu *gpu, const plugin_runtime_options *options, GError **error) {
    gpu->context = options->context;
    if (!gpu->context && options->device == PLUGIN_DEVICE_AUTO &&
        !GP_CU(gpu, error, CtxGetCurrent, &gpu->context))
        return FALSE;
    if (gpu->context)
        return TRUE;
    if (options->ordinal < 0 || options->ordinal >= gpu->cu.gpus)
        return gp_fail(error, PLUGIN_ERROR_NO_DEVICE, "there is no GPU %d: the driver offers %d",
                       options->ordinal, gpu->cu.gpus);
    gpu->retained = GP_CU(gpu, error, DeviceGet, &gpu->ordinal, options->ordinal) &&
                    GP_CU(gpu, error, DevicePrimaryCtxRetain, &gpu->context, gpu->ordinal);
    return gpu->retained;
}

static gboolean acquire_resources(gp_gpu *gpu, GError **error) {
    g_auto(gp_visit) visit = {0};
    void *signals = NULL;
    if (!gp_visit_begin(&visit, gpu, TRUE, error) ||
        !GP_CU(gpu, error, CtxGetDevice, &gpu->ordinal) ||
        !gp_gpu_check(gpu,
                      gp_driver_identify(&gpu->cu, gpu->ordinal, &gpu->device.name,
                                         &gpu->device.architecture),
                      "cuDeviceGetAttribute", error) ||
        !GP_CU(gpu, error, DeviceGetAttribute, &gpu->multiprocessors,
               CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, gpu->ordinal) ||
        !GP_CU(gpu, error, StreamCreate, &gpu->stream, CU_STREAM_NON_BLOCKING) ||
        !GP_CU(gpu, error, MemHostAlloc, &signals, sizeof(gpuplug_signals),
               CU_MEMHOSTALLOC_DEVICEMAP))
        return FALSE;
    gpu->device.signals = memset(signals, 0, sizeof(gpuplug_signals));

    // A pool of our own, which keeps the little that reductions need without changing the
    // program's.
    const CUmemPoolProps properties = {
        .allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
        .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = gpu->ordinal},
    };
    cuuint64_t keep_all = G_MAXUINT64;
    return GP_CU(gpu, error, MemPoolCreate, &gpu->pool, &properties) &&
           GP_CU(gpu, error, MemPoolSetAttribute, gpu->pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,
                 &keep_all);
}

gp_device *gp_gpu_new(const plugin_runtime_options *options, const plugin_limits *limits,
                      GError **error) {
    static const gp_device_ops ops = {
        .destroy = destroy,
        .park = gp_persistent_park,
        .resume = gp_persistent_resume,
        .load = gp_module_load,
        .discard = gp_module_discard,
        .publish = gp_handover_publish,
        .patch = gp_handover_patch,
        .read = gp_handover_read,
        .warm = gp_operations_warm,
        .operate = gp_operations_launch,
        .allocate = allocate,
        .free = free_buffer,
        .copy = copy,
        .wait = wait_for,
        .settle = settle,
    };
    gp_gpu *gpu = g_new0(gp_gpu, 1);
    gp_device_init(&gpu->device, &ops, PLUGIN_DEVICE_GPU);
    gpu->limits = *limits;
    g_mutex_init(&gpu->lock);
    g_mutex_init(&gpu->park_lock);
    gpu->lanes = g_hash_table_new(g_int64_hash, g_int64_equal);
    gpu->retired = g_ptr_array_new();
    gpu->kernels = g_ptr_array_new_with_free_func((GDestroyNotify)gp_kernel_free);
    gpu->persistent = g_ptr_array_new();
    if (!gp_driver_open(&gpu->cu, error) || !choose_context(gpu, options, error) ||
        !acquire_resources(gpu, error)) {
        destroy(&gpu->device);
        return NULL;
    }
    gp_operations_declare(gpu);
    return &gpu->device;
}
