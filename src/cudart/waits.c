#include "cudart/waits.h"

#include "cudart/devices.h"
#include "cudart/errors.h"

#include <gpuplug/history.h>

GP_WRAPPED(cudaDeviceSynchronize);
GP_WRAPPED(cudaEventSynchronize);
GP_WRAPPED_TWICE(cudaStreamSynchronize, _ptsz);
GP_WRAPPED_TWICE(cudaMemcpy, _ptds);

static bool is_fault(cudaError_t code) {
    return code == cudaErrorIllegalAddress || code == cudaErrorAssert ||
           code == cudaErrorLaunchFailure || code == cudaErrorLaunchTimeout ||
           code == cudaErrorIllegalInstruction || code == cudaErrorMisalignedAddress ||
           code == cudaErrorInvalidAddressSpace || code == cudaErrorInvalidPc ||
           code == cudaErrorHardwareStackError;
}

cudaError_t gp_cudart_after_wait(cudaError_t code) {
    if (is_fault(code)) // most programs exit now, with no call that would tell the runtime
        plugin_note_fault(gp_cudart_runtime_of_context());
    const gp_cudart_device *device = code ? NULL : gp_cudart_running_device();
    plugin_error *error = NULL;
    return device && plugin_check_work(device->runtime, &error) ? gp_cudart_fail_with(error) : code;
}

cudaError_t wrap_cudaDeviceSynchronize(void) {
    return gp_cudart_after_wait(real_cudaDeviceSynchronize());
}

cudaError_t wrap_cudaEventSynchronize(cudaEvent_t event) {
    return gp_cudart_after_wait(real_cudaEventSynchronize(event));
}

cudaError_t wrap_cudaStreamSynchronize(cudaStream_t stream) {
    return gp_cudart_after_wait(real_cudaStreamSynchronize(stream));
}

cudaError_t wrap_cudaStreamSynchronize_per_thread(cudaStream_t stream) {
    return wrap_cudaStreamSynchronize(gp_cudart_per_thread(stream));
}

cudaError_t wrap_cudaMemcpy(void *to, const void *from, size_t size, enum cudaMemcpyKind kind) {
    return gp_cudart_after_wait(real_cudaMemcpy(to, from, size, kind));
}

cudaError_t wrap_cudaMemcpy_per_thread(void *to, const void *from, size_t size,
                                       enum cudaMemcpyKind kind) {
    return gp_cudart_after_wait(real_cudaMemcpy_per_thread(to, from, size, kind));
}
