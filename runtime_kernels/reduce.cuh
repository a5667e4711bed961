// The body of the reduce kernels. Each warp folds a span of neighbouring elements, in order.
#ifndef GP_RUNTIME_KERNELS_REDUCE_CUH
#define GP_RUNTIME_KERNELS_REDUCE_CUH

#include <builtin.h>
#include <gpuplug/device.cuh>

// This shared memory is dynamic, since static would come out of the budget that the plugins share.
extern __shared__ double gpuplug_totals[];

namespace {

// Folds any number of elements, at any alignment, into lane 0. Each lane takes a run of neighbours.
template <class T>
__device__ __noinline__ T fold_ragged(gpuplug::detail::resolved<T(T, T)> function, const T *input,
                                      int count, T total, bool chained) {
    const int lane = threadIdx.x % 32;
    const int run = (count + 31) / 32;
    chained &= lane == 0;
#pragma unroll 1
    for (int i = lane * run; i < min(count, (lane + 1) * run); ++i, chained = true)
        total = chained ? function(total, input[i]) : input[i];
#pragma unroll 1
    for (int distance = 1; distance * run < count; distance *= 2) {
        const T later = __shfl_down_sync(~0u, total, distance);
        if (lane % (2 * distance) == 0 && (lane + distance) * run < count)
            total = function(total, later);
    }
    return total;
}

// Folds a span into lane 0. Whole tiles go to the loop that was compiled into the
// plugin, which makes no calls. A copy of that loop here, for a plugin that has another, would hold
// a tile across its calls, and the registers for that would halve the kernel's occupancy.
template <class T>
__device__ T fold_span(plugin_ref<T(T, T)> function, const T *input, int left) {
    using fold = gpuplug::detail::fold<T>;
    static_assert(fold::tile * sizeof(T) == GP_REDUCE_TILE_BYTES);
    const auto fold_tiles = gpuplug::detail::loop_caller<fold, T(T, T)>::compiled_into(function);
    T total{};
#pragma unroll 1
    for (bool chained = false; left; chained = true) {
        // A short first step brings the rest of the span to a 16-byte boundary.
        const int to_boundary = -size_t(input) % 16 / sizeof(T);
        const int tiles = to_boundary || !fold_tiles.call ? 0 : left / fold::tile;
        const int taken = to_boundary ? min(left, to_boundary) : tiles ? tiles * fold::tile : left;
        total = tiles ? fold_tiles(input, tiles, total, chained)
                      : fold_ragged(function.resolve(), input, taken, total, chained);
        input += taken;
        left -= taken;
    }
    return total;
}

// Block b folds its warps' spans of `span` elements into output[b]. With `last`, there is one
// block, and `initial` goes first.
template <class T>
__device__ void reduce(plugin_ref<T(T, T)> function, const T *input, T *output, size_t count,
                       size_t span, T initial, bool last) {
    const int warp = threadIdx.x / 32;
    const size_t start = (size_t(blockIdx.x) * GP_REDUCE_WARPS + warp) * span;
    const int mine = start < count ? int(min(span, count - start)) : 0;
    const T total = fold_span(function, input + start, mine);

    T *const totals = (T *)gpuplug_totals;
    if (threadIdx.x % 32 == 0)
        totals[warp] = total;
    const int filled = __syncthreads_count(mine) / 32;
    if (warp != 0)
        return;
    const T all = fold_ragged(function.resolve(), totals, filled, initial, last);
    if (threadIdx.x == 0)
        output[blockIdx.x] = all;
}

} // namespace

#endif
