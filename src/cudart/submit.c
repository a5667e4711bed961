#include "cudart/submit.h"

#include "cudart/errors.h"

typedef struct request {
    const void *function;
    plugin_kernel *handle;
    gp_cudart_use use;
    gp_cudart_call call;
    const void *arguments;
    cudaError_t result;
} request;

static bool run(plugin_work *work, void *data) {
    request *r = data;
    const void *function = !r->handle ? r->function
                           : r->use == GP_CUDART_ORDINARY_LAUNCH
                               ? plugin_work_launch_function(work, r->handle)
                               : plugin_work_function(work, r->handle);
    if (function)
        r->result = r->call(function, r->arguments);
    return function && !r->result;
}

// The error that the CUDA runtime would have had for a stream that the driver has refused.
static cudaError_t blame_stream(cudaStream_t stream) {
    enum cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    const cudaError_t code = cudaStreamIsCapturing(stream, &status);
    return status == cudaStreamCaptureStatusInvalidated ? cudaErrorStreamCaptureInvalidated : code;
}

cudaError_t gp_cudart_submit(const gp_cudart_device *device, cudaStream_t stream,
                             plugin_work_callback callback, void *user) {
    plugin_error *error = NULL;
    const plugin_status status = plugin_submit(device->runtime, stream, callback, user, &error);
    if (status == PLUGIN_OK)
        return cudaSuccess;
    const cudaError_t code = status == PLUGIN_ERROR_DRIVER && stream != PLUGIN_NO_STREAM
                                 ? blame_stream(stream)
                                 : cudaSuccess;
    if (!code)
        return gp_cudart_fail_with(error);
    gp_cudart_fail(code, plugin_error_message(error));
    plugin_error_free(error);
    return code;
}

cudaError_t gp_cudart_with_kernel(const void *function, cudaStream_t stream, gp_cudart_use use,
                                  gp_cudart_call call, const void *arguments) {
    const gp_cudart_kernel *kernel = gp_cudart_find_kernel(function);
    // Without a program, this is where the log says what is missing.
    gp_cudart_device *device = kernel || !gp_cudart_own_program() ? gp_cudart_start_device() : NULL;
    if (!device || !kernel)
        return call(function, arguments);
    request r = {kernel->host, NULL, use, call, arguments, cudaSuccess};
    cudaError_t code = gp_cudart_kernel_on(device, kernel, &r.handle);
    if (!code)
        code = gp_cudart_submit(device, stream, run, &r);
    return code ? code : r.result;
}
