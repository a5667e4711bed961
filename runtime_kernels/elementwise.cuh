// The bodies of the map and zip kernels.
#ifndef GP_RUNTIME_KERNELS_ELEMENTWISE_CUH
#define GP_RUNTIME_KERNELS_ELEMENTWISE_CUH

#include <builtin.h>
#include <gpuplug/device.cuh>

namespace {

using gpuplug::detail::packet;

template <class T>
__device__ bool is_aligned(const T *pointer) {
    return size_t(pointer) % sizeof(packet<T>) == 0;
}

// A thread's share of its block's tile. A call through the table costs registers and so occupancy;
// several 16-byte loads in flight for each thread keep the memory busy all the same.
template <class T, int Bytes>
struct share {
    // NVRTC would make variables of static members, and each variable slows a module's load.
    enum : int {
        packets = Bytes / sizeof(packet<T>),
        size = packets * packet<T>::size,
        tile = size * GP_BLOCK_THREADS,
    };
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
__device__ void for_each_of_tile(size_t start, size_t count, Step step) {
    const size_t end = count - start < Share::tile ? count : start + Share::tile;
#pragma unroll 1
    for (size_t i = start + threadIdx.x; i < end; i += GP_BLOCK_THREADS)
        step(i);
}

template <class T>
__device__ void map(plugin_ref<T(T)> function, const T *input, T *output, size_t count) {
    using tiled = share<T, GP_MAP_BYTES>;
    const size_t start = size_t(blockIdx.x) * tiled::tile;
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
        for_each_of_tile<tiled>(start, count, [&](size_t i) { output[i] = call(input[i]); });
    }
}

template <class T>
__device__ void zip(plugin_ref<T(T, T)> function, const T *left, const T *right, T *output,
                    size_t count) {
    using tiled = share<T, GP_ZIP_BYTES>;
    const size_t start = size_t(blockIdx.x) * tiled::tile;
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
                                [&](size_t i) { output[i] = call(left[i], right[i]); });
    }
}

// Neighbouring threads take neighbouring elements, so that runs of one slot do not diverge.
template <class T>
__device__ void map_each(const plugin_ref<T(T)> *functions, const T *input, T *output,
                         size_t count) {
    using tiled = share<T, GP_MAP_BYTES>;
    for_each_of_tile<tiled>(size_t(blockIdx.x) * tiled::tile, count,
                            [&](size_t i) { output[i] = functions[i](input[i]); });
}

} // namespace

#endif
