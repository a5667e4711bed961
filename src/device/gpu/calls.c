// Calls to the driver: their failures, and copies that do not wait.
#include "base/error.h"
#include "device/gpu/gpu.h"

static gboolean is_sticky(CUresult result) {
    switch (result) {
    case CUDA_ERROR_ECC_UNCORRECTABLE:
    case CUDA_ERROR_NVLINK_UNCORRECTABLE:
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
    case CUDA_ERROR_MPS_CLIENT_TERMINATED:
    case CUDA_ERROR_EXTERNAL_DEVICE:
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

// The driver promises that only for copies up to this size.
gboolean gp_upload(gp_gpu *gpu, CUdeviceptr to, const void *from, size_t size, CUstream stream,
                   GError **error) {
    const size_t piece = (size_t)64 * 1024;
    for (size_t done = 0; done < size; done += piece) {
        if (!GP_CU(gpu, error, MemcpyAsync, to + done, gp_address_of(from) + done,
                   MIN(piece, size - done), stream))
            return FALSE;
    }
    return TRUE;
}
