// Calling the CUDA runtime with a kernel of the live generation in place of the program's own.
#ifndef GP_CUDART_SUBMIT_H
#define GP_CUDART_SUBMIT_H

#include "cudart/devices.h"

typedef cudaError_t (*gp_cudart_call)(const void *function, const void *arguments);

typedef enum gp_cudart_use {
    GP_CUDART_ORDINARY_LAUNCH, // which a specialised kernel may serve
    GP_CUDART_OCCUPANCY,       // a question about it, or a cooperative launch that depends on it
} gp_cudart_use;

// Makes `call` with what should run for `function`: itself, unless it is a kernel of the program's
// that can reach a plugin. `stream` is where the call puts work, or PLUGIN_NO_STREAM.
cudaError_t gp_cudart_with_kernel(const void *function, cudaStream_t stream, gp_cudart_use use,
                                  gp_cudart_call call, const void *arguments);

// plugin_submit(), with a failure as a CUDA error.
cudaError_t gp_cudart_submit(const gp_cudart_device *device, cudaStream_t stream,
                             plugin_work_callback callback, void *user);

#endif
