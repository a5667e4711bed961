// All that the kernels for arrays need of a GPU, apart from its threads' numbers and its barrier.
#ifndef GP_RUNTIME_KERNELS_ARRAYS_MACHINE_CUH
#define GP_RUNTIME_KERNELS_ARRAYS_MACHINE_CUH

#include <gpuplug/device.cuh>

// It is dynamic, since static shared memory would come out of the budget that the plugins share.
extern __shared__ __align__(16) char gpuplug_array_shared[];

GPUPLUG_DEFINE_PIN(0)
GPUPLUG_DEFINE_PIN(1)

namespace gpuplug::arrays {

template <class Signature>
struct callee;

template <class R, class... A>
struct callee<R(A...)> {
    detail::resolved<R(A...)> entry;
    void *pinned; // in a specialised kernel, the export's call_by_address

    GPUPLUG_DEVICE R operator()(A... a) const {
        if (!pinned)
            return entry(a...);
        const auto call = (void (*)(detail::untyped_address<A>..., void *, const void *))pinned;
        if constexpr (detail::is_void<R>) {
            call((void *)&a..., nullptr, entry.parameters);
        } else {
            alignas(R) char result[sizeof(R)];
            call((void *)&a..., result, entry.parameters);
            return *reinterpret_cast<R *>(result);
        }
    }
};

// Every call of a plugin starts here. `Which` is 0 for the function, and 1 for a transform. A
// specialised kernel is given the function's entry in place of its slot.
template <int Which, class Signature>
GPUPLUG_DEVICE callee<Signature> operation_callee(unsigned slot) {
    void *const pinned = Which ? GPUPLUG_PIN(1)() : GPUPLUG_PIN(0)();
    if (!pinned)
        return {detail::resolved<Signature>::from(slot), nullptr};
    const gpuplug_entry *const table = detail::state<Signature>().table;
    __builtin_assume(__isGlobal(table));
    return {{nullptr, (const void *)table[slot].parameters}, pinned};
}

GPUPLUG_DEVICE char *shared_memory() {
    return gpuplug_array_shared;
}

template <class T>
GPUPLUG_DEVICE T *global_address(unsigned long long address) {
    return static_cast<T *>(__cvta_global_to_generic(address));
}

// Packets are moved by assembly, since the compiler splits an access to suit the elements in it.
// With `Once` a load passes the L1 cache by, where it would push out the table and the stacks.
template <int Bytes, bool Once>
GPUPLUG_DEVICE void load_packet(unsigned (&w)[4], unsigned long long from) {
    if constexpr (Bytes == 16 && Once)
        asm volatile("ld.global.L1::no_allocate.v4.u32 {%0, %1, %2, %3}, [%4];"
                     : "=r"(w[0]), "=r"(w[1]), "=r"(w[2]), "=r"(w[3])
                     : "l"(from));
    else if constexpr (Bytes == 16)
        asm volatile("ld.global.v4.u32 {%0, %1, %2, %3}, [%4];"
                     : "=r"(w[0]), "=r"(w[1]), "=r"(w[2]), "=r"(w[3])
                     : "l"(from));
    else if constexpr (Bytes == 8)
        asm volatile("ld.global.v2.u32 {%0, %1}, [%2];" : "=r"(w[0]), "=r"(w[1]) : "l"(from));
    else if constexpr (Bytes == 4)
        asm volatile("ld.global.u32 %0, [%1];" : "=r"(w[0]) : "l"(from));
    else
        asm volatile("ld.global.u16 %0, [%1];" : "=r"(w[0]) : "l"(from));
}

template <int Bytes>
GPUPLUG_DEVICE void store_packet(unsigned long long to, const unsigned (&w)[4]) {
    if constexpr (Bytes == 16)
        asm volatile("st.global.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(to), "r"(w[0]), "r"(w[1]),
                     "r"(w[2]), "r"(w[3]));
    else if constexpr (Bytes == 8)
        asm volatile("st.global.v2.u32 [%0], {%1, %2};" ::"l"(to), "r"(w[0]), "r"(w[1]));
    else if constexpr (Bytes == 4)
        asm volatile("st.global.u32 [%0], %1;" ::"l"(to), "r"(w[0]));
    else
        asm volatile("st.global.u16 [%0], %1;" ::"l"(to), "r"(w[0]));
}

// The word of the lane whose number differs in these bits. The whole warp must call it.
GPUPLUG_DEVICE unsigned shuffle_word(unsigned word, int bits) {
    return __shfl_xor_sync(~0u, word, bits);
}

} // namespace gpuplug::arrays

#endif
