// The linker's --wrap=f sends the program's calls of f to __wrap_f, and ours of __real_f to f.
#ifndef GP_CUDART_WRAP_H
#define GP_CUDART_WRAP_H

#include <cuda_runtime_api.h>

// Declares real_NAME, the CUDA runtime's function, and wrap_NAME, which stands in for it.
#define GP_DECLARE_WRAPPED(name, symbol, like)                                                     \
    extern __typeof__(like) real_##name __asm__("__real_" symbol);                                 \
    extern __typeof__(like) wrap_##name __asm__("__wrap_" symbol)

#define GP_WRAPPED(name) GP_DECLARE_WRAPPED(name, #name, name)

// With the form that files built for per-thread default streams call, as NAME_per_thread.
#define GP_WRAPPED_TWICE(name, suffix)                                                             \
    GP_WRAPPED(name);                                                                              \
    GP_DECLARE_WRAPPED(name##_per_thread, #name #suffix, name)

// What a stream means in such a file.
static inline cudaStream_t gp_cudart_per_thread(cudaStream_t stream) {
    return stream ? stream : cudaStreamPerThread;
}

#endif
