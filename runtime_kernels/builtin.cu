// The library's part of every generation: the state that calls read, and its own kernels.
#include <elementwise.cuh>
#include <reduce.cuh>

extern "C" {
__constant__ gpuplug_state gpuplug_module;
}

#define GP_KERNEL_OF(threads) extern "C" __global__ __launch_bounds__(threads) void
#define GP_KERNEL GP_KERNEL_OF(GP_BLOCK_THREADS)

#define GP_OPERATIONS(T)                                                                           \
    GP_KERNEL gpuplug_map_##T(plugin_ref<T(T)> function, const T *input, T *output,                \
                              size_t count) {                                                      \
        map(function, input, output, count);                                                       \
    }                                                                                              \
    GP_KERNEL gpuplug_zip_##T(plugin_ref<T(T, T)> function, const T *left, const T *right,         \
                              T *output, size_t count) {                                           \
        zip(function, left, right, output, count);                                                 \
    }                                                                                              \
    GP_KERNEL gpuplug_map_each_##T(const plugin_ref<T(T)> *functions, const T *input, T *output,   \
                                   size_t count) {                                                 \
        map_each(functions, input, output, count);                                                 \
    }                                                                                              \
    GP_KERNEL_OF(GP_REDUCE_WARPS * 32)                                                             \
    gpuplug_reduce_##T(plugin_ref<T(T, T)> function, const T *input, T *output, size_t count,      \
                       size_t span, T initial, bool last) {                                        \
        reduce(function, input, output, count, span, initial, last);                               \
    }

GP_OPERATIONS(float)
GP_OPERATIONS(double)

// Moves scattered words in one launch, where a copy for each would cost microseconds.
GP_KERNEL gpuplug_move_words(const gp_word_move *moves, unsigned count) {
    const unsigned i = blockIdx.x * GP_BLOCK_THREADS + threadIdx.x;
    if (i >= count)
        return;
    const gp_word_move move = moves[i];
    const size_t word = move.from ? *(const size_t *)move.from : move.value;
    if (!move.from || word != move.value)
        *(size_t *)move.to = word;
}
