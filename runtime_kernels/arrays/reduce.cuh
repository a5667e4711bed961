// The bodies of the kernels for plugin_array_reduce(). The function need not commute and has no
// known identity, so only neighbours are ever combined, and never with what lies past the end.
#ifndef GP_RUNTIME_KERNELS_ARRAYS_REDUCE_CUH
#define GP_RUNTIME_KERNELS_ARRAYS_REDUCE_CUH

#include <arrays/operands.cuh>

namespace gpuplug::arrays {

template <class Signature>
GPUPLUG_DEVICE auto transform_in(unsigned slot) {
    if constexpr (detail::is_void<Signature>)
        return [](const auto &element) { return element; };
    else
        return operation_callee<1, Signature>(slot);
}

// Its arguments are copies, since the function may take references.
template <class Function, class T>
GPUPLUG_DEVICE T combine(const Function &function, T earlier, T later) {
    return function(earlier, later);
}

// The value of the lane whose number differs in these bits. The whole warp must call it.
template <class T>
GPUPLUG_DEVICE T trade(const T &value, int bits) {
    unsigned words[(sizeof(T) + 3) / 4] = {};
    memcpy(words, (const void *)&value, sizeof value);
#pragma unroll
    for (unsigned &each : words)
        each = trade_word(each, bits);
    return from_bytes<T>(words);
}

// Writes the total of this block's segment, for a packet's output number `i`.
template <class V, class Function, class T>
GPUPLUG_DEVICE void finish(const parameters<V> &p, const Function &function, const place<V> &at,
                           int i, T total) {
    if (p.work.has_initial) {
        const T initial = from_bytes<T>(&p.cells[V::initial_cell]);
        total = p.work.reduced ? combine(function, initial, total) : initial;
    }
    T *const output = global_address<T>(address_of<typename V::result, 0>(p, at, i));
    output[blockIdx.y * p.work.segment_stride] = total;
}

// Folds a tile into lane 0. Loads are only fast if the lanes read side by side, so a tile is a few
// rows with one packet for each lane, and its first `filled` packets count. Each row must be folded
// across the lanes before it meets the next. The rows share that work: neighbours trade until each
// lane holds a piece of one row only.
template <int Rows, class Function, class T>
GPUPLUG_DEVICE T fold_tile(const Function &function, T (&row)[Rows], unsigned filled) {
    const unsigned lane = threadIdx.x % GP_ARRAY_WARP;
#pragma unroll
    for (int distance = 1; distance < Rows; distance *= 2) {
        const bool later = lane & distance;
        const unsigned within = lane % (2 * distance);
#pragma unroll
        for (int r = 0; r < Rows; r += 2 * distance) {
            const T upper = row[r], lower = row[r + distance];
            const T given = trade(later ? upper : lower, distance);
            row[r] = later ? given : upper;
            if ((r + within) * GP_ARRAY_WARP + lane - within + distance < filled)
                row[r] = combine(function, row[r], later ? lower : given);
        }
    }
    // Along each row, and then from row to row. A lane that has passed its value on is done.
    T value = row[0];
    const unsigned own = lane % Rows * GP_ARRAY_WARP + lane - lane % Rows;
    unsigned done = 0;
#pragma unroll
    for (int step = 1; step < GP_ARRAY_WARP; step *= 2) {
        const bool along = step * Rows < GP_ARRAY_WARP;
        const int distance = along ? step * Rows : step * Rows / GP_ARRAY_WARP;
        const T given = trade(value, distance);
        done |= distance;
        if (!(lane & done) && own + step * Rows < filled)
            value = combine(function, value, given);
    }
    return value;
}

// A warp folds the positions from `start` to `end` into lane 0. With several reduced axes, the
// first is a whole number of packets.
template <class V, class Function, class Transform>
GPUPLUG_DEVICE auto fold_span(const parameters<V> &p, const Function &function,
                              const Transform &transform, place<V> at, typename V::position start,
                              typename V::position end) {
    using T = typename V::result::type;
    using position = typename V::position;
    constexpr position most = V::packets * GP_ARRAY_WARP;
    const unsigned lane = threadIdx.x % GP_ARRAY_WARP;
    const position whole = end - end % V::width;
    T total{};
#pragma unroll 1
    for (position first = start; first < whole; first += most * V::width) {
        const unsigned filled = unsigned(smaller((whole - first) / V::width, most));
        packet<V, V::width, V::kept_rank> loaded[V::packets];
#pragma unroll
        for (int r = 0; r < V::packets; ++r) {
            at.set_reduced(p, first + (r * GP_ARRAY_WARP + lane) * V::width);
            if (r * GP_ARRAY_WARP + lane < filled)
                loaded[r].load(p, at);
        }
        T row[V::packets] = {};
#pragma unroll
        for (int r = 0; r < V::packets; ++r) {
            if (r * GP_ARRAY_WARP + lane >= filled)
                continue;
            row[r] = loaded[r].call(transform, 0);
#pragma unroll
            for (int i = 1; i < V::width; ++i)
                row[r] = combine(function, row[r], loaded[r].call(transform, i));
        }
        const T tile = fold_tile(function, row, filled);
        if (lane == 0)
            total = first == start ? tile : combine(function, total, tile);
    }
#pragma unroll 1
    for (position odd = whole; lane == 0 && odd < end; ++odd) {
        packet<V, 1, V::kept_rank> one;
        at.set_reduced(p, odd);
        one.load(p, at);
        const T next = one.call(transform, 0);
        total = odd == start ? next : combine(function, total, next);
    }
    return total;
}

// For inputs that lie along the first reduced axis. Some neighbouring warps share an output, and
// each folds one span of it.
template <class V>
GPUPLUG_DEVICE void reduce_along(const parameters<V> &p) {
    using T = typename V::result::type;
    using position = typename V::position;
    constexpr unsigned warps = GP_ARRAY_REDUCE_THREADS / GP_ARRAY_WARP;
    const gp_array_work &work = p.work;
    const unsigned warp = threadIdx.x / GP_ARRAY_WARP;
    const unsigned group = 1u << work.shift;
    const unsigned member = warp & (group - 1);
    const word output = (word(blockIdx.x) * warps + warp) >> work.shift;
    const word start = (blockIdx.y * group + member) * work.span;
    const bool busy = output < work.kept && start < work.reduced;

    const auto function = operation_callee<0, typename V::function>(work.function);
    place<V> at = {};
    at.set_kept(p, position(output));
    T total{};
    if (busy)
        total = fold_span(p, function, transform_in<typename V::transform>(work.transform), at,
                          position(start), position(smaller(start + work.span, work.reduced)));

    T *const totals = reinterpret_cast<T *>(shared_memory());
    const bool first_lane = threadIdx.x % GP_ARRAY_WARP == 0;
    if (group > 1) {
        if (first_lane)
            totals[warp] = total;
        __syncthreads();
    }
    if (!busy || !first_lane || member)
        return;
#pragma unroll 1
    for (unsigned other = 1; other < group && start + other * work.span < work.reduced; ++other)
        total = combine(function, total, totals[warp + other]);
    finish(p, function, at, 0, total);
}

// A thread folds the positions from `start` to `end`, for each output of a packet.
template <class V, class Function, class Transform, class T>
GPUPLUG_DEVICE void fold_column(const parameters<V> &p, const Function &function,
                                const Transform &transform, place<V> at, typename V::position start,
                                typename V::position end, T (&totals)[V::width]) {
#pragma unroll 1
    for (typename V::position first = start; first < end; first += V::packets) {
        packet<V, V::width, 0> loaded[V::packets];
#pragma unroll
        for (int r = 0; r < V::packets; ++r) {
            at.set_reduced(p, first + r);
            if (first + r < end)
                loaded[r].load(p, at);
        }
#pragma unroll
        for (int r = 0; r < V::packets; ++r) {
            if (first + r >= end)
                continue;
#pragma unroll
            for (int i = 0; i < V::width; ++i) {
                const T next = loaded[r].call(transform, i);
                totals[i] = !r && first == start ? next : combine(function, totals[i], next);
            }
        }
    }
}

// For inputs that lie along the first kept axis, which is a whole number of packets; and for short
// reductions. A block is some columns, each a packet of outputs, by some slices, each one span.
template <class V>
GPUPLUG_DEVICE void reduce_across(const parameters<V> &p) {
    using T = typename V::result::type;
    using position = typename V::position;
    const gp_array_work &work = p.work;
    const unsigned columns = 1u << work.shift;
    const unsigned slices = blockDim.x >> work.shift;
    const unsigned slice = threadIdx.x >> work.shift;
    const word output = (word(blockIdx.x) * columns + (threadIdx.x & (columns - 1))) * V::width;
    const word start = (blockIdx.y * slices + slice) * work.span;
    const bool inside = output < work.kept;

    const auto function = operation_callee<0, typename V::function>(work.function);
    place<V> at = {};
    at.set_kept(p, position(output));
    T totals[V::width] = {};
    if (inside && start < work.reduced)
        fold_column(p, function, transform_in<typename V::transform>(work.transform), at,
                    position(start), position(smaller(start + work.span, work.reduced)), totals);

    // A thread writes its own cells, and only once, so one barrier does for each step.
    T *const cells = reinterpret_cast<T *>(shared_memory()) + threadIdx.x;
#pragma unroll 1
    for (unsigned distance = 1; distance < slices; distance *= 2) {
        const unsigned within = slice & (2 * distance - 1);
        if (within == distance) {
#pragma unroll
            for (int i = 0; i < V::width; ++i)
                cells[i * blockDim.x] = totals[i];
        }
        __syncthreads();
        if (!within && inside && start + distance * work.span < work.reduced) {
#pragma unroll
            for (int i = 0; i < V::width; ++i)
                totals[i] =
                    combine(function, totals[i], cells[i * blockDim.x + distance * columns]);
        }
    }
    if (inside && !slice) {
#pragma unroll
        for (int i = 0; i < V::width; ++i)
            finish(p, function, at, i, totals[i]);
    }
}

} // namespace gpuplug::arrays

#endif
