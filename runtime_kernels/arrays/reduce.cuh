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

// With `?:` two structs would go to local memory, for one of their addresses to be chosen.
template <class T>
GPUPLUG_DEVICE T pick(bool first, T a, T b) {
    if (first)
        b = a;
    return b;
}

// The value of the lane whose number differs in these bits. The whole warp must call it.
template <class T>
GPUPLUG_DEVICE T shuffle(const T &value, int bits) {
    unsigned words[(sizeof(T) + 3) / 4] = {};
    memcpy(words, (const void *)&value, sizeof value);
#pragma unroll
    for (unsigned &each : words)
        each = shuffle_word(each, bits);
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

// Folds into lane 0 the rows of a tile, in which each lane has one value. Unless it is `Full`, only
// the first `filled` count. Each row must be folded across the lanes before it meets the next. The
// rows share that work: neighbours swap pieces until each lane holds a piece of one row only.
template <bool Full, int Rows, class Function, class T>
GPUPLUG_DEVICE T fold_rows(const Function &function, T (&row)[Rows], unsigned filled) {
    const unsigned lane = threadIdx.x % GP_ARRAY_WARP;
#pragma unroll
    for (int distance = 1; distance < Rows; distance *= 2) {
        const bool later = lane & distance;
        const unsigned within = lane % (2 * distance);
#pragma unroll
        for (int r = 0; r < Rows; r += 2 * distance) {
            const T upper = row[r], lower = row[r + distance];
            const T given = shuffle(pick(later, upper, lower), distance);
            row[r] = pick(later, given, upper);
            if (Full || (r + within) * GP_ARRAY_WARP + lane - within + distance < filled)
                row[r] = combine(function, row[r], pick(later, lower, given));
        }
    }
    // Along each row, and then from row to row. A lane that has passed its value on is done.
    T value = row[0];
    const unsigned own = lane % Rows * GP_ARRAY_WARP + lane - lane % Rows;
    unsigned done = 0;
#pragma unroll(Full ? GP_ARRAY_WARP : 1)
    for (int ahead = Rows; ahead < Rows * GP_ARRAY_WARP; ahead *= 2) {
        const int distance = ahead < GP_ARRAY_WARP ? ahead : ahead / GP_ARRAY_WARP;
        const T given = shuffle(value, distance);
        done |= distance;
        if (!(lane & done) && (Full || own + ahead < filled))
            value = combine(function, value, given);
    }
    return value;
}

// A warp folds `filled` packets from `first` into lane 0. Loads are only fast if the lanes read
// side by side, so a tile is a few rows with one packet for each lane.
template <bool Full, int Rows, class V, class Function, class Transform>
GPUPLUG_DEVICE auto fold_tile(const parameters<V> &p, const Function &function,
                              const Transform &transform, place<V> at, typename V::position first,
                              unsigned filled) {
    const unsigned lane = threadIdx.x % GP_ARRAY_WARP;
    // A lane that is past the end reads the last packet again. The assembler puts a conditional
    // load next to its use, where it waits for the one before.
    packet<V, V::width, V::kept_rank> loaded[Rows];
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
        const unsigned own = r * GP_ARRAY_WARP + lane;
        at.set_reduced(p, first + (Full ? own : smaller(own, filled - 1)) * V::width);
        loaded[r].load(p, at);
    }
    typename V::result::type row[Rows] = {};
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
        if (!Full && r * GP_ARRAY_WARP + lane >= filled)
            continue;
        row[r] = loaded[r].call(transform, 0);
#pragma unroll
        for (int i = 1; i < V::width; ++i)
            row[r] = combine(function, row[r], loaded[r].call(transform, i));
    }
    return fold_rows<Full>(function, row, filled);
}

// A warp folds the positions from `start` to `end` into lane 0: whole tiles, then smaller ones, and
// last what makes no packet. With several reduced axes, the first is a whole number of packets.
template <class V, class Function, class Transform>
GPUPLUG_DEVICE auto fold_span(const parameters<V> &p, const Function &function,
                              const Transform &transform, place<V> at, typename V::position start,
                              typename V::position end) {
    using T = typename V::result::type;
    constexpr unsigned tile = V::packets * GP_ARRAY_WARP * V::width;
    constexpr int few_rows = V::packets < 2 ? 1 : 2;
    const bool first_lane = threadIdx.x % GP_ARRAY_WARP == 0;
    typename V::position next = start;
    T total{};
    const auto append = [&](const T &value) {
        if (first_lane)
            total = next == start ? value : combine(function, total, value);
    };
#pragma unroll 1
    for (; end - next >= tile; next += tile)
        append(fold_tile<true, V::packets>(p, function, transform, at, next, 0));
#pragma unroll 1
    while (end - next >= V::width) {
        const unsigned filled =
            smaller<unsigned>(unsigned(end - next) / V::width, few_rows * GP_ARRAY_WARP);
        append(fold_tile<false, few_rows>(p, function, transform, at, next, filled));
        next += filled * V::width;
    }
#pragma unroll 1
    for (; V::width > 1 && first_lane && next < end; ++next) {
        packet<V, 1, V::kept_rank> one;
        at.set_reduced(p, next);
        one.load(p, at);
        append(one.call(transform, 0));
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

    const auto function = operation_callee<0, typename V::function>(work.slots[0]);
    place<V> at = {};
    at.set_kept(p, position(output));
    T total{};
    if (busy)
        total = fold_span(p, function, transform_in<typename V::transform>(work.slots[1]), at,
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

// A thread adds `Rows` positions from `first` to the totals of a packet of outputs, or with `fresh`
// starts those.
template <int Rows, class V, class Function, class Transform, class T>
GPUPLUG_DEVICE void fold_down(const parameters<V> &p, const Function &function,
                              const Transform &transform, place<V> at, typename V::position first,
                              bool fresh, T (&totals)[V::width]) {
    packet<V, V::width, 0> loaded[Rows];
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
        at.set_reduced(p, first + r);
        loaded[r].load(p, at);
    }
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
#pragma unroll
        for (int i = 0; i < V::width; ++i) {
            const T next = loaded[r].call(transform, i);
            totals[i] = !r && fresh ? next : combine(function, totals[i], next);
        }
    }
}

template <class V, class Function, class Transform, class T>
GPUPLUG_DEVICE void fold_column(const parameters<V> &p, const Function &function,
                                const Transform &transform, const place<V> &at,
                                typename V::position start, typename V::position end,
                                T (&totals)[V::width]) {
    typename V::position next = start;
#pragma unroll 1
    for (; end - next >= V::packets; next += V::packets)
        fold_down<V::packets>(p, function, transform, at, next, next == start, totals);
#pragma unroll 1
    for (; V::packets > 1 && next < end; ++next)
        fold_down<1>(p, function, transform, at, next, next == start, totals);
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

    const auto function = operation_callee<0, typename V::function>(work.slots[0]);
    place<V> at = {};
    at.set_kept(p, position(output));
    T totals[V::width] = {};
    if (inside && start < work.reduced)
        fold_column(p, function, transform_in<typename V::transform>(work.slots[1]), at,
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
