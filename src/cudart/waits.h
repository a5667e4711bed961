// The calls that wait for kernels, which is when a program expects to hear of their failures.
#ifndef GP_CUDART_WAITS_H
#define GP_CUDART_WAITS_H

#include "cudart/wrap.h"

// `code`, unless that is success and a kernel has called something that was not there.
cudaError_t gp_cudart_after_wait(cudaError_t code);

#endif
