// The symbol calls. The variables of the program's own module are the very ones that every
// generation uses, so all that these need is a runtime that has started.
#include "cudart/devices.h"
#include "cudart/waits.h"

GP_WRAPPED_TWICE(cudaMemcpyToSymbol, _ptds);
GP_WRAPPED_TWICE(cudaMemcpyFromSymbol, _ptds);
GP_WRAPPED_TWICE(cudaMemcpyToSymbolAsync, _ptsz);
GP_WRAPPED_TWICE(cudaMemcpyFromSymbolAsync, _ptsz);
GP_WRAPPED(cudaGetSymbolAddress);
// What the host's first use of a __managed__ variable calls.
typedef char init_module(void **handle);
GP_DECLARE_WRAPPED(init_module, "__cudaInitModule", init_module);

cudaError_t wrap_cudaMemcpyToSymbol(const void *symbol, const void *from, size_t size,
                                    size_t offset, enum cudaMemcpyKind kind) {
    gp_cudart_start_device();
    return real_cudaMemcpyToSymbol(symbol, from, size, offset, kind);
}

cudaError_t wrap_cudaMemcpyToSymbol_per_thread(const void *symbol, const void *from, size_t size,
                                               size_t offset, enum cudaMemcpyKind kind) {
    gp_cudart_start_device();
    return real_cudaMemcpyToSymbol_per_thread(symbol, from, size, offset, kind);
}

cudaError_t wrap_cudaMemcpyFromSymbol(void *to, const void *symbol, size_t size, size_t offset,
                                      enum cudaMemcpyKind kind) {
    gp_cudart_start_device();
    return gp_cudart_after_wait(real_cudaMemcpyFromSymbol(to, symbol, size, offset, kind));
}

cudaError_t wrap_cudaMemcpyFromSymbol_per_thread(void *to, const void *symbol, size_t size,
                                                 size_t offset, enum cudaMemcpyKind kind) {
    gp_cudart_start_device();
    return gp_cudart_after_wait(
        real_cudaMemcpyFromSymbol_per_thread(to, symbol, size, offset, kind));
}

cudaError_t wrap_cudaMemcpyToSymbolAsync(const void *symbol, const void *from, size_t size,
                                         size_t offset, enum cudaMemcpyKind kind,
                                         cudaStream_t stream) {
    gp_cudart_start_device();
    return real_cudaMemcpyToSymbolAsync(symbol, from, size, offset, kind, stream);
}

cudaError_t wrap_cudaMemcpyToSymbolAsync_per_thread(const void *symbol, const void *from,
                                                    size_t size, size_t offset,
                                                    enum cudaMemcpyKind kind, cudaStream_t stream) {
    return wrap_cudaMemcpyToSymbolAsync(symbol, from, size, offset, kind,
                                        gp_cudart_per_thread(stream));
}

cudaError_t wrap_cudaMemcpyFromSymbolAsync(void *to, const void *symbol, size_t size, size_t offset,
                                           enum cudaMemcpyKind kind, cudaStream_t stream) {
    gp_cudart_start_device();
    return real_cudaMemcpyFromSymbolAsync(to, symbol, size, offset, kind, stream);
}

cudaError_t wrap_cudaMemcpyFromSymbolAsync_per_thread(void *to, const void *symbol, size_t size,
                                                      size_t offset, enum cudaMemcpyKind kind,
                                                      cudaStream_t stream) {
    return wrap_cudaMemcpyFromSymbolAsync(to, symbol, size, offset, kind,
                                          gp_cudart_per_thread(stream));
}

cudaError_t wrap_cudaGetSymbolAddress(void **address, const void *symbol) {
    gp_cudart_start_device();
    return real_cudaGetSymbolAddress(address, symbol);
}

char wrap_init_module(void **handle) {
    const char loaded = real_init_module(handle);
    if (loaded)
        gp_cudart_start_device();
    return loaded;
}
