// The bodies of the kernels for plugin_array_map().
//
// A call through the table costs registers and so occupancy. Each thread therefore issues all its
// loads before its first call, and before it reads the table.
#ifndef GP_RUNTIME_KERNELS_ARRAYS_MAP_CUH
#define GP_RUNTIME_KERNELS_ARRAYS_MAP_CUH

#include <arrays/operands.cuh>

namespace gpuplug::arrays {

template <class V, int Width, class Function>
GPUPLUG_DEVICE void call_and_store(const parameters<V> &p, const Function &function,
                                   packet<V, Width, 0> &arguments, const place<V> &at) {
    if constexpr (V::result::access == GP_ACCESS_NONE) {
#pragma unroll
        for (int i = 0; i < Width; ++i)
            arguments.call(function, i);
    } else {
        part<typename V::result, Width> results;
#pragma unroll
        for (int i = 0; i < Width; ++i)
            results.set(i, arguments.call(function, i));
        results.template store<0>(p, at);
    }
    arguments.store(p, at);
}

// A block takes a run of positions, and its threads take packets side by side. With several axes,
// the first is a whole number of packets. With one, block 0 also takes what is left over.
template <class V>
GPUPLUG_DEVICE void map_in_order(const parameters<V> &p) {
    using position = typename V::position;
    constexpr position step = GP_ARRAY_MAP_THREADS * V::width;
    const position count = position(p.work.kept);
    const position whole = count - count % V::width;
    const position first = blockIdx.x * (step * V::packets) + threadIdx.x * V::width;

    place<V> at[V::packets];
    packet<V, V::width, 0> loaded[V::packets];
#pragma unroll
    for (int n = 0; n < V::packets; ++n) {
        at[n].set_kept(p, first + n * step);
        if (first + n * step < whole)
            loaded[n].load(p, at[n]);
    }
    const auto function = operation_callee<0, typename V::function>(p.work.slots[0]);
#pragma unroll
    for (int n = 0; n < V::packets; ++n) {
        if (first + n * step < whole)
            call_and_store(p, function, loaded[n], at[n]);
    }

    if constexpr (V::kept_rank == 1 && V::width > 1) {
        if (blockIdx.x == 0 && whole + threadIdx.x < count) {
            const place<V> odd = {{whole + threadIdx.x}};
            packet<V, 1, 0> one;
            one.load(p, odd);
            call_and_store(p, function, one, odd);
        }
    }
}

// A thread's share of a square tile, whose columns are the first axis. Its lane is its column, and
// its warp takes every fourth row. For a tiled operand the two change places until the barrier.
template <class V, class Arguments = typename V::arguments>
struct tile_share;

template <class V, class... O>
struct tile_share<V, list<O...>> {
    static constexpr unsigned warps = GP_ARRAY_MAP_THREADS / GP_ARRAY_WARP;
    static_assert(V::width == 1 && V::packets * warps == GP_ARRAY_TILE);

    const parameters<V> &p;
    place<V> corner;
    packet<V, 1, 0> loaded[V::packets];

    GPUPLUG_DEVICE explicit tile_share(const parameters<V> &given) : p(given) {
        corner.set_kept(p, blockIdx.x);
        corner.on[0] *= GP_ARRAY_TILE;
        corner.on[1] *= GP_ARRAY_TILE;
    }

    GPUPLUG_DEVICE static unsigned lane() { return threadIdx.x % GP_ARRAY_WARP; }
    GPUPLUG_DEVICE static unsigned line(int n) { return threadIdx.x / GP_ARRAY_WARP + n * warps; }

    // Whether that place is inside the array.
    GPUPLUG_DEVICE bool find(unsigned column, unsigned row, place<V> &at) const {
        at = corner;
        at.on[0] += column;
        at.on[1] += row;
        return at.on[0] < typename V::position(p.work.columns) &&
               at.on[1] < typename V::position(p.work.rows);
    }

    template <class One>
    GPUPLUG_DEVICE void load(int n) {
        place<V> at;
        if (One::access == GP_ACCESS_TILED ? find(line(n), lane(), at) : find(lane(), line(n), at))
            static_cast<part<One, 1> &>(loaded[n]).template load<0>(p, at);
    }

    template <class One, bool Out>
    GPUPLUG_DEVICE void exchange([[maybe_unused]] int n) {
        if constexpr (One::access == GP_ACCESS_TILED) {
            auto *const tile = reinterpret_cast<typename One::type *>(shared_memory() + One::tile);
            part<One, 1> &mine = loaded[n];
            if constexpr (Out)
                tile[line(n) * GP_ARRAY_TILE_PITCH + lane()] = mine.get(0);
            else
                mine.set(0, tile[lane() * GP_ARRAY_TILE_PITCH + line(n)]);
        }
    }

    GPUPLUG_DEVICE void run() {
#pragma unroll
        for (int n = 0; n < V::packets; ++n) {
            loaded[n] = {};
            (load<O>(n), ...);
        }
        const auto function = operation_callee<0, typename V::function>(p.work.slots[0]);
#pragma unroll
        for (int n = 0; n < V::packets; ++n)
            (exchange<O, true>(n), ...);
        __syncthreads();
#pragma unroll
        for (int n = 0; n < V::packets; ++n) {
            (exchange<O, false>(n), ...);
            if (place<V> at; find(lane(), line(n), at))
                call_and_store(p, function, loaded[n], at);
        }
    }
};

// For inputs that lie along the second axis. A block takes one tile.
template <class V>
GPUPLUG_DEVICE void map_in_tiles(const parameters<V> &p) {
    tile_share<V>(p).run();
}

} // namespace gpuplug::arrays

#endif
