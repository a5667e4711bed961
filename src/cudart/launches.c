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
    const gp_cudart_use use = l.real == real_cudaLaunchCooperativeKernel
                                  ? GP_CUDART_OCCUPANCY
                                  : GP_CUDART_ORDINARY_LAUNCH;
    return gp_cudart_with_kernel(function, l.stream, use, call_launch, &l);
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

// For one of the program's kernels, <<<>>> keeps our record in place of the runtime's handle.
cudaError_t wrap_get_kernel(cudaKernel_t *handle, const void *function) {
    const gp_cudart_kernel *kernel = gp_cudart_find_kernel(function);
    const cudaError_t code = real_get_kernel(handle, function);
    if (kernel && !code) {
        gp_cudart_note_own_handle(kernel, *handle);
        *handle = (cudaKernel_t)kernel;
    }
    return code;
}

typedef struct chevrons_launch {
    const gp_cudart_kernel *kernel;
    launch how;
} chevrons_launch;

// The runtime would look a host function up again.
static cudaError_t call_chevrons(const void *function, const void *data) {
    const chevrons_launch *c = data;
    const launch *l = &c->how;
    if (function != c->kernel && function != c->kernel->host)
        return call_launch(function, l);
    return real_chevrons(c->kernel->own_handle, l->grid, l->block, l->arguments, l->shared,
                         l->stream);
}

cudaError_t wrap_chevrons(const void *handle, dim3 grid, dim3 block, void **arguments,
                          size_t shared, cudaStream_t stream) {
    const gp_cudart_kernel *kernel = gp_cudart_find_kernel(handle);
    if (!kernel || kernel != handle)
        return submit(handle, (launch){real_chevrons, grid, block, arguments, shared, stream});
    const chevrons_launch c = {kernel,
                               {real_cudaLaunchKernel, grid, block, arguments, shared, stream}};
    return gp_cudart_with_kernel(kernel, stream, GP_CUDART_ORDINARY_LAUNCH, call_chevrons, &c);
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

static gp_cudart_use use_of(const cudaLaunchConfig_t *config) {
    for (unsigned i = 0; config->attrs && i < config->numAttrs; i++) {
        if (config->attrs[i].id == cudaLaunchAttributeCooperative &&
            config->attrs[i].val.cooperative)
            return GP_CUDART_OCCUPANCY;
    }
    return GP_CUDART_ORDINARY_LAUNCH;
}

cudaError_t wrap_cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *function,
                                     void **arguments) {
    return config ? gp_cudart_with_kernel(function, config->stream, use_of(config), call_extended,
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
