// gpuplug's failures as CUDA errors.
#ifndef GP_CUDART_ERRORS_H
#define GP_CUDART_ERRORS_H

#include "cudart/wrap.h"

#include <gpuplug/error.h>

// Returns `code`, which cudaGetLastError() then gives too, and plugin_program_error() the message.
cudaError_t gp_cudart_fail(cudaError_t code, const char *message);

// The same with the code that is nearest to `error`, which it frees.
cudaError_t gp_cudart_fail_with(plugin_error *error);

#endif
