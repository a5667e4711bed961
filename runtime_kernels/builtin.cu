// The library's part of every generation: the state that calls read, and its own kernels.
#include <elementwise.cuh>
#include <pointers.h>
#include <reduce.cuh>

extern "C" {
__constant__ gpuplug_state gpuplug_module;
__constant__ gp_function_table gpuplug_functions;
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
    unsigned long long word = move.value;
    if (move.kind != GP_MOVE_STORE)
        memcpy(&word, (const char *)(move.kind == GP_MOVE_COPY ? move.operand : move.to),
               sizeof word);
    if (move.kind == GP_MOVE_REPLACE && word != move.operand)
        return;
    word = move.kind == GP_MOVE_COPY ? word : move.value;
    memcpy((char *)move.to, &word, sizeof word);
}
