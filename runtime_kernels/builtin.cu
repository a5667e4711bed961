// The library's part of every generation: the state that calls read, and its own kernels.
#include <builtin.h>
#include <gpuplug/device.cuh>

extern "C" {
__constant__ gpuplug_state gpuplug_module;
}

extern __shared__ uint4 gpuplug_rows[];

namespace {

using index = unsigned long long;

using gpuplug::detail::packet;

template <class T>
__device__ bool is_aligned(const T *pointer) {
    return index(pointer) % sizeof(packet<T>) == 0;
}

// A thread's share of its block's tile. A call through the table costs registers and so occupancy;
// several 16-byte loads in flight for each thread keep the memory busy all the same.
template <class T, int Bytes>
struct share {
    static constexpr int packets = Bytes / sizeof(packet<T>);
    static constexpr int size = packets * packet<T>::size;
    static constexpr int tile = size * GP_BLOCK_THREADS;
    T value[size];

    __device__ void load(const T *from) {
#pragma unroll
        for (int p = 0; p < packets; ++p) {
            const auto loaded = ((const packet<T> *)from)[p * GP_BLOCK_THREADS + threadIdx.x];
#pragma unroll
            for (int i = 0; i < packet<T>::size; ++i)
                value[p * packet<T>::size + i] = loaded.value[i];
        }
    }

    __device__ void store(T *to) const {
#pragma unroll
        for (int p = 0; p < packets; ++p) {
            packet<T> stored;
#pragma unroll
            for (int i = 0; i < packet<T>::size; ++i)
                stored.value[i] = value[p * packet<T>::size + i];
            ((packet<T> *)to)[p * GP_BLOCK_THREADS + threadIdx.x] = stored;
        }
    }
};

// For the last tile, and for buffers that are not aligned to 16 bytes.
template <class Share, class Step>
__device__ void for_each_of_tile(index start, index count, Step step) {
    const index end = count - start < Share::tile ? count : start + Share::tile;
#pragma unroll 1
    for (index i = start + threadIdx.x; i < end; i += GP_BLOCK_THREADS)
        step(i);
}

template <class T>
__device__ void map(plugin_ref<T(T)> function, const T *input, T *output, index count) {
    using tiled = share<T, GP_MAP_BYTES>;
    const index start = index(blockIdx.x) * tiled::tile;
    if (count - start >= tiled::tile && is_aligned(input) && is_aligned(output)) {
        tiled mine;
        mine.load(input + start);
        const auto call = function.resolve();
#pragma unroll
        for (T &x : mine.value)
            x = call(x);
        mine.store(output + start);
    } else {
        const auto call = function.resolve();
        for_each_of_tile<tiled>(start, count, [&](index i) { output[i] = call(input[i]); });
    }
}

template <class T>
__device__ void zip(plugin_ref<T(T, T)> function, const T *left, const T *right, T *output,
                    index count) {
    using tiled = share<T, GP_ZIP_BYTES>;
    const index start = index(blockIdx.x) * tiled::tile;
    if (count - start >= tiled::tile && is_aligned(left) && is_aligned(right) &&
        is_aligned(output)) {
        tiled mine, other;
        mine.load(left + start);
        other.load(right + start);
        const auto call = function.resolve();
#pragma unroll
        for (int i = 0; i < tiled::size; ++i)
            mine.value[i] = call(mine.value[i], other.value[i]);
        mine.store(output + start);
    } else {
        const auto call = function.resolve();
        for_each_of_tile<tiled>(start, count,
                                [&](index i) { output[i] = call(left[i], right[i]); });
    }
}

// Neighbouring threads take neighbouring elements, so that runs of one slot do not diverge.
template <class T>
__device__ void map_each(const plugin_ref<T(T)> *functions, const T *input, T *output,
                         index count) {
    using tiled = share<T, GP_MAP_BYTES>;
    for_each_of_tile<tiled>(index(blockIdx.x) * tiled::tile, count,
                            [&](index i) { output[i] = functions[i](input[i]); });
}

// From global to shared memory, past the registers where the GPU can do that.
template <class T>
__device__ void start_copy(packet<T> *to, const packet<T> *from) {
#if __CUDA_ARCH__ >= 800
    asm volatile(
        "cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(unsigned(__cvta_generic_to_shared(to))),
        "l"(from)
        : "memory");
#else
    *to = *from;
#endif
}

__device__ void await_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

// The function need not commute, so each lane must fold a run of neighbours, while loads are only
// fast if the warp's lanes read side by side. A whole tile turns round in shared memory, whose rows
// are padded to spread them over the banks. Each lane gets its run, folded by the plugin with no
// calls.
template <class T>
__device__ T fold_tile(plugin_ref<T(T, T)> function, const T *input, T total, bool chained) {
    constexpr int packets = GP_REDUCE_BYTES / sizeof(packet<T>);
    const int lane = threadIdx.x % 32;
    packet<T> *const rows = (packet<T> *)gpuplug_rows + threadIdx.x / 32 * 32 * (packets + 1);
    __syncwarp();
#pragma unroll
    for (int p = 0; p < packets; ++p)
        start_copy(rows + lane + lane / packets + p * (32 + 32 / packets),
                   (const packet<T> *)input + p * 32 + lane);
    await_copies();
    __syncwarp();
    const gpuplug::detail::loop_caller<gpuplug::detail::fold<T>, T(T, T)> fold_run;
    return fold_run(function, rows + lane * (packets + 1), packets, total, chained);
}

template <class T>
__device__ __noinline__ T fold_row(plugin_ref<T(T, T)> function, const T *input, int count, T total,
                                   bool chained) {
#pragma unroll 1
    for (int i = 0; i < count; ++i)
        total = i || chained ? function(total, input[i]) : input[i];
    return total;
}

// The same as fold_tile() for less than a tile, at any alignment. It is a function of its own, so
// that it costs the main loop no registers.
template <class T>
__device__ __noinline__ T fold_ragged(plugin_ref<T(T, T)> function, const T *input, int count,
                                      T total, bool chained) {
    const int run = (count + 31) / 32;
    const int offset = threadIdx.x % 32 * run;
    total = fold_row(function, input + offset, min(run, count - offset), total, chained);
    return gpuplug::detail::fold_lanes(function, total, (count + run - 1) / run);
}

// Folds one or more elements into lane 0.
template <class T>
__device__ T fold_span(plugin_ref<T(T, T)> function, const T *input, index left) {
    constexpr int tile = 32 * GP_REDUCE_BYTES / sizeof(T);
    T total{};
#pragma unroll 1
    for (bool chained = false; left; chained = threadIdx.x % 32 == 0) {
        // A short first step brings the rest of the span to a 16-byte boundary.
        const int to_boundary = -index(input) % 16 / sizeof(T);
        const int taken = int(min(left, index(to_boundary ? to_boundary : tile)));
        total = taken == tile ? fold_tile(function, input, total, chained)
                              : fold_ragged(function, input, taken, total, chained);
        input += taken;
        left -= taken;
    }
    return total;
}

// Block b folds its warps' spans of `span` elements into output[b]. With `last`, there is one
// block, and `initial` goes first.
template <class T>
__device__ void reduce(plugin_ref<T(T, T)> function, const T *input, T *output, index count,
                       index span, T initial, bool last) {
    constexpr int warps = GP_BLOCK_THREADS / 32;
    const index start = (index(blockIdx.x) * warps + threadIdx.x / 32) * span;
    T total = start < count ? fold_span(function, input + start, min(span, count - start)) : T{};

    const int filled = __syncthreads_count(start < count) / 32;
    T *const totals = (T *)gpuplug_rows;
    if (threadIdx.x % 32 == 0)
        totals[threadIdx.x / 32] = total;
    __syncthreads();
    if (threadIdx.x == 0)
        output[blockIdx.x] = fold_row(function, totals, filled, initial, last);
}

} // namespace

#define GP_KERNEL extern "C" __global__ __launch_bounds__(GP_BLOCK_THREADS) void

#define GP_OPERATIONS(T)                                                                           \
    GP_KERNEL gpuplug_map_##T(plugin_ref<T(T)> function, const T *input, T *output, index count) { \
        map(function, input, output, count);                                                       \
    }                                                                                              \
    GP_KERNEL gpuplug_zip_##T(plugin_ref<T(T, T)> function, const T *left, const T *right,         \
                              T *output, index count) {                                            \
        zip(function, left, right, output, count);                                                 \
    }                                                                                              \
    GP_KERNEL gpuplug_map_each_##T(const plugin_ref<T(T)> *functions, const T *input, T *output,   \
                                   index count) {                                                  \
        map_each(functions, input, output, count);                                                 \
    }                                                                                              \
    GP_KERNEL gpuplug_reduce_##T(plugin_ref<T(T, T)> function, const T *input, T *output,          \
                                 index count, index span, T initial, bool last) {                  \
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
    const index word = move.from ? *(const index *)move.from : move.value;
    if (!move.from || word != move.value)
        *(index *)move.to = word;
}
