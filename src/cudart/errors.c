#include "cudart/errors.h"

#include "cudart/environment.h"

#include <gpuplug/cudart.h>
#include <stdio.h>
#include <string.h>

GP_WRAPPED(cudaGetLastError);
GP_WRAPPED(cudaPeekAtLastError);
GP_WRAPPED(cudaDeviceSynchronize);

static _Thread_local cudaError_t last_code;
static _Thread_local char last_message[2048];

cudaError_t gp_cudart_fail(cudaError_t code, const char *message) {
    if (strncmp(last_message, message, sizeof last_message - 1) != 0) // not once for each launch
        gp_cudart_log_error(message);
    (void)snprintf(last_message, sizeof last_message, "%s", message);
    return last_code = code;
}

static cudaError_t code_for(plugin_status status) {
    switch (status) {
    case PLUGIN_ERROR_ARGUMENT:
        return cudaErrorInvalidValue;
    case PLUGIN_ERROR_NOT_FOUND:
    case PLUGIN_ERROR_CONFLICT:
    case PLUGIN_ERROR_CALL:
        return cudaErrorInvalidDeviceFunction;
    case PLUGIN_ERROR_LIMIT:
        return cudaErrorLaunchOutOfResources;
    case PLUGIN_ERROR_BUSY:
        return cudaErrorIllegalState;
    case PLUGIN_ERROR_UNSUPPORTED:
        return cudaErrorNotSupported;
    case PLUGIN_ERROR_FAULT: { // a context that has faulted gives its error at once
        const cudaError_t sticky = real_cudaDeviceSynchronize();
        return sticky ? sticky : cudaErrorContextIsDestroyed;
    }
    default:
        return cudaErrorUnknown;
    }
}

cudaError_t gp_cudart_fail_with(plugin_error *error) {
    const cudaError_t code =
        gp_cudart_fail(code_for(plugin_error_status(error)), plugin_error_message(error));
    plugin_error_free(error);
    return code;
}

const char *plugin_program_error(void) {
    return last_message;
}

cudaError_t wrap_cudaPeekAtLastError(void) {
    return last_code ? last_code : real_cudaPeekAtLastError();
}

cudaError_t wrap_cudaGetLastError(void) {
    const cudaError_t theirs = real_cudaGetLastError();
    const cudaError_t ours = last_code;
    last_code = cudaSuccess;
    return ours ? ours : theirs;
}
