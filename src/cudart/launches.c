// <<<>>> and the launch calls.
#include "cudart/submit.h"

GP_WRAPPED_TWICE(cudaLaunchKernel, _ptsz);
GP_WRAPPED_TWICE(cudaLaunchCooperativeKernel, _ptsz);
GP_WRAPPED_TWICE(cudaLaunchKernelExC, _ptsz);
// What <<<>>> calls: the first once, and the second with its result.
GP_DECLARE_WRAPPED(get_kernel, "__cudaGetKernel", cudaGetKernel);
GP_DECLARE_WRAPPED(chevrons, "__cudaLaunchKernel", cudaLaunchKernel);
GP_DECLARE_WRAPPED(chevrons_per_thread, "__cudaLaunchKernel_ptsz", cudaLaunchKernel);

typedef struct launch {
    __typeof__(cudaLaunchKernel) *real;
    dim3 grid, block;
    void **arguments;
    size_t shared;
    cudaStream_t stream;
} launch;

static cudaError_t call_launch(const void *function, const void *data) {
    const launch *l = data;
    return l->real(function, l->grid, l->block, l->arguments, l->shared, l->stream);
}

static cudaError_t submit(const void *function, launch l) {
    return gp_cudart_with_kernel(function, l.stream, call_launch, &l);
}

cudaError_t wrap_cudaLaunchKernel(const void *function, dim3 grid, dim3 block, void **arguments,
                                  size_t shared, cudaStream_t stream) {
    return submit(function,
                  (launch){real_cudaLaunchKernel, grid, block, arguments, shared, stream});
}

cudaError_t wrap_cudaLaunchKernel_per_thread(const void *function, dim3 grid, dim3 block,
                                             void **arguments, size_t shared, cudaStream_t stream) {
    return wrap_cudaLaunchKernel(function, grid, block, arguments, shared,
                                 gp_cudart_per_thread(stream));
}

cudaError_t wrap_cudaLaunchCooperativeKernel(const void *function, dim3 grid, dim3 block,
                                             void **arguments, size_t shared, cudaStream_t stream) {
    return submit(function, (launch){real_cudaLaunchCooperativeKernel, grid, block, arguments,
                                     shared, stream});
}

cudaError_t wrap_cudaLaunchCooperativeKernel_per_thread(const void *function, dim3 grid, dim3 block,
                                                        void **arguments, size_t shared,
                                                        cudaStream_t stream) {
    return wrap_cudaLaunchCooperativeKernel(function, grid, block, arguments, shared,
                                            gp_cudart_per_thread(stream));
}

// The program's own kernels go on being known by their host functions.
cudaError_t wrap_get_kernel(cudaKernel_t *kernel, const void *function) {
    if (!gp_cudart_find_kernel(function))
        return real_get_kernel(kernel, function);
    *kernel = (cudaKernel_t)function;
    return cudaSuccess;
}

cudaError_t wrap_chevrons(const void *kernel, dim3 grid, dim3 block, void **arguments,
                          size_t shared, cudaStream_t stream) {
    return submit(kernel,
                  (launch){gp_cudart_find_kernel(kernel) ? real_cudaLaunchKernel : real_chevrons,
                           grid, block, arguments, shared, stream});
}

cudaError_t wrap_chevrons_per_thread(const void *kernel, dim3 grid, dim3 block, void **arguments,
                                     size_t shared, cudaStream_t stream) {
    return wrap_chevrons(kernel, grid, block, arguments, shared, gp_cudart_per_thread(stream));
}

typedef struct extended_launch {
    const cudaLaunchConfig_t *config;
    void **arguments;
} extended_launch;

static cudaError_t call_extended(const void *function, const void *data) {
    const extended_launch *l = data;
    return real_cudaLaunchKernelExC(l->config, function, l->arguments);
}

cudaError_t wrap_cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *function,
                                     void **arguments) {
    return config ? gp_cudart_with_kernel(function, config->stream, call_extended,
                                          &(extended_launch){config, arguments})
                  : real_cudaLaunchKernelExC(config, function, arguments);
}

cudaError_t wrap_cudaLaunchKernelExC_per_thread(const cudaLaunchConfig_t *config,
                                                const void *function, void **arguments) {
    if (!config)
        return real_cudaLaunchKernelExC(config, function, arguments);
    cudaLaunchConfig_t own = *config;
    own.stream = gp_cudart_per_thread(own.stream);
    return wrap_cudaLaunchKernelExC(&own, function, arguments);
}
