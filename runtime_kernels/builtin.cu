// The library's part of every generation: the state that calls read, and its own kernels.
#include <builtin.h>
#include <gpuplug/device.cuh>

extern "C" {
__constant__ gpuplug_state gpuplug_module;
}

namespace {

using index = unsigned long long;

using gpuplug::detail::packet;

template <class T>
__device__ bool is_aligned(const T *pointer) {
    return index(pointer) % sizeof(packet<T>) == 0;
}

// A thread's share of its block's tile. A call through the table costs registers and so occupancy;
// several 16-byte loads in flight for each thread keep the memory busy all the same.
template <class T>
struct share {
    static constexpr int packets = GP_MAP_BYTES / sizeof(packet<T>);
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
template <class T, class Step>
__device__ void for_each_of_tile(index start, index count, Step step) {
    const index end = count - start < share<T>::tile ? count : start + share<T>::tile;
#pragma unroll 1
    for (index i = start + threadIdx.x; i < end; i += GP_BLOCK_THREADS)
        step(i);
}

template <class T>
__device__ void map(plugin_ref<T(T)> function, const T *input, T *output, index count) {
    const index start = index(blockIdx.x) * share<T>::tile;
    if (count - start >= share<T>::tile && is_aligned(input) && is_aligned(output)) {
        share<T> mine;
        mine.load(input + start);
        const auto call = function.resolve();
#pragma unroll
        for (T &x : mine.value)
            x = call(x);
        mine.store(output + start);
    } else {
        const auto call = function.resolve();
        for_each_of_tile<T>(start, count, [&](index i) { output[i] = call(input[i]); });
    }
}

template <class T>
__device__ void zip(plugin_ref<T(T, T)> function, const T *left, const T *right, T *output,
                    index count) {
    const index start = index(blockIdx.x) * share<T>::tile;
    if (count - start >= share<T>::tile && is_aligned(left) && is_aligned(right) &&
        is_aligned(output)) {
        share<T> mine, other;
        mine.load(left + start);
        other.load(right + start);
        const auto call = function.resolve();
#pragma unroll
        for (int i = 0; i < share<T>::size; ++i)
            mine.value[i] = call(mine.value[i], other.value[i]);
        mine.store(output + start);
    } else {
        const auto call = function.resolve();
        for_each_of_tile<T>(start, count, [&](index i) { output[i] = call(left[i], right[i]); });
    }
}

// Neighbouring threads take neighbouring elements, so that runs of one slot do not diverge.
template <class T>
__device__ void map_each(const plugin_ref<T(T)> *functions, const T *input, T *output,
                         index count) {
    for_each_of_tile<T>(index(blockIdx.x) * share<T>::tile, count,
                        [&](index i) { output[i] = functions[i](input[i]); });
}

// Folds the values of the warp's first `lanes` lanes, in order, into lane 0.
template <class T, class Call>
__device__ T fold_lanes(T value, int lanes, const Call &call) {
    const int lane = threadIdx.x % 32;
#pragma unroll 1
    for (int distance = 1; distance < lanes; distance *= 2) {
        const T next = __shfl_down_sync(~0u, value, distance);
        if (lane % (2 * distance) == 0 && lane + distance < lanes)
            value = call(value, next);
    }
    return value;
}

// The function need not commute, so each lane must fold a run of neighbours, while loads are only
// fast if the warp's lanes read side by side. A whole tile turns round in shared memory, whose rows
// are padded to spread them over the banks. The run itself is folded by the plugin, with no calls.
template <class T, class Call>
__device__ T fold_tile(plugin_ref<T(T, T)> function, const T *input, packet<T> *rows,
                       const Call &call) {
    constexpr int packets = GP_REDUCE_BYTES / sizeof(packet<T>);
    const int lane = threadIdx.x % 32;
    packet<T> loaded[packets];
#pragma unroll
    for (int p = 0; p < packets; ++p)
        loaded[p] = ((const packet<T> *)input)[p * 32 + lane];
    __syncwarp();
#pragma unroll
    for (int p = 0; p < packets; ++p)
        rows[(p * 32 + lane) + (p * 32 + lane) / packets] = loaded[p];
    __syncwarp();
    const gpuplug::detail::loop_caller<gpuplug::detail::fold<T>, T(T, T)> fold_run;
    return fold_lanes(fold_run(function, rows + lane * (packets + 1), packets), 32, call);
}

// The same for 1 to a tile's worth of elements at any alignment.
template <class T, class Call>
__device__ T fold_ragged(const T *input, int count, const Call &call) {
    const int run = (count + 31) / 32;
    const int first = threadIdx.x % 32 * run;
    T total = first < count ? input[first] : T{};
#pragma unroll 1
    for (int i = first + 1; i < first + run && i < count; ++i)
        total = call(total, input[i]);
    return fold_lanes(total, (count + run - 1) / run, call);
}

// Block b folds its GP_BLOCK_THREADS / 32 spans of `span` elements into output[b]. With `last`,
// there is one block, and `initial` goes first.
template <class T>
__device__ void reduce(plugin_ref<T(T, T)> function, const T *input, T *output, index count,
                       index span, T initial, bool last) {
    constexpr int warps = GP_BLOCK_THREADS / 32;
    constexpr int tile = 32 * GP_REDUCE_BYTES / sizeof(T);
    extern __shared__ uint4 gpuplug_rows[];
    const int warp = threadIdx.x / 32;
    auto *const rows = (packet<T> *)gpuplug_rows + warp * (GP_REDUCE_SHARED_BYTES / warps / 16);
    const auto call = function.resolve();

    const index block_start = index(blockIdx.x) * warps * span;
    const index start = block_start + warp * span;
    const index end = start + span < count ? start + span : count;
    T total{};
#pragma unroll 1
    for (index at = start; at < end;) {
        // A short first step brings the rest of the span to a 16-byte boundary.
        const int to_boundary = -index(input + at) % 16 / sizeof(T);
        const index wanted = to_boundary ? to_boundary : tile;
        const int taken = int(end - at < wanted ? end - at : wanted);
        const T part = taken == tile ? fold_tile(function, input + at, rows, call)
                                     : fold_ragged(input + at, taken, call);
        if (threadIdx.x % 32 == 0)
            total = at == start ? part : call(total, part);
        at += taken;
    }

    __syncthreads();
    T *const totals = (T *)gpuplug_rows;
    if (threadIdx.x % 32 == 0)
        totals[warp] = total;
    __syncthreads();
    if (threadIdx.x == 0) {
        total = initial;
#pragma unroll 1
        for (int w = 0; w < warps && block_start + w * span < count; ++w)
            total = w || last ? call(total, totals[w]) : totals[w];
        output[blockIdx.x] = total;
    }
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
