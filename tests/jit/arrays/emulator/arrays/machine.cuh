// Stands in for runtime_kernels/arrays/machine.cuh, so that the host's compiler builds the kernels.
// Each thread of a block is a coroutine, which runs until it has to wait for others.
#ifndef TEST_ARRAYS_EMULATED_MACHINE_CUH
#define TEST_ARRAYS_EMULATED_MACHINE_CUH

#include <emulator.h>
#include <gpuplug/detail/spelling.cuh>
#include <string.h>

#undef __global__
#undef __grid_constant__
#define __global__
#define __grid_constant__
#define threadIdx (emulated->thread)
#define blockIdx (emulated->block)
#define blockDim (emulated->block_size)
#define __syncthreads() emulated->barrier()

extern "C" {
const emulated_gpu *emulated;
}

enum plugin_index : long {};

namespace gpuplug::detail {
template <class T>
inline constexpr bool is_void = false;
template <>
inline constexpr bool is_void<void> = true;
} // namespace gpuplug::detail

namespace gpuplug::arrays {

// It calls the twin's function with the kernel's own types, as a GPU does.
template <class Signature>
struct callee;

template <class R, class... A>
struct callee<R(A...)> {
    const plugin_host_function *function;

    R operator()(A... a) const {
        return ((R(*)(A..., const void *))function->call)(a..., function->parameters);
    }
};

template <int Which, class Signature>
callee<Signature> operation_callee(unsigned slot) {
    return {emulated->callee(Which, slot)};
}

inline char *shared_memory() {
    return emulated->shared;
}

template <class T>
T *global_address(unsigned long long address) {
    return static_cast<T *>(emulated->check_access(address, sizeof(T), alignof(T)));
}

template <int Bytes, bool Once>
void load_packet(unsigned (&words)[4], unsigned long long from) {
    memcpy(words, emulated->check_access(from, Bytes, Bytes), Bytes);
}

template <int Bytes>
void store_packet(unsigned long long to, const unsigned (&words)[4]) {
    memcpy(emulated->check_access(to, Bytes, Bytes), words, Bytes);
}

inline unsigned shuffle_word(unsigned word, int bits) {
    return emulated->shuffle(word, bits);
}

} // namespace gpuplug::arrays

// The emulator knows a kernel's argument only by its address.
#define EMULATED_ENTRY(kernel)                                                                     \
    template <class Parameters>                                                                    \
    static void call_kernel(void (*function)(Parameters), const void *parameters) {                \
        function(*static_cast<const Parameters *>(parameters));                                    \
    }                                                                                              \
    extern "C" void emulated_entry(const void *parameters) {                                       \
        call_kernel(kernel, parameters);                                                           \
    }

#endif
