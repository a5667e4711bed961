// The loop that plugin_reduce() has compiled into every float(float, float) and
// double(double, double), as PLUGIN_LOOP would. Not for direct use.
#ifndef GPUPLUG_DETAIL_FOLD_CUH
#define GPUPLUG_DETAIL_FOLD_CUH

#include <gpuplug/detail/call.cuh>

#ifdef __CUDACC__
namespace gpuplug::detail {

template <class T>
struct alignas(16) packet {
    static constexpr int size = 16 / sizeof(T);
    T value[size];
};

// Loads from global memory, past the L1 cache, where the data would push out the table and the
// stacks.
template <class T>
GPUPLUG_DEVICE packet<T> read_once(const packet<T> *from) {
    unsigned words[4];
    asm("ld.global.L1::no_allocate.v4.u32 {%0, %1, %2, %3}, [%4];"
        : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
        : "l"(from));
    packet<T> loaded;
    memcpy(&loaded, words, sizeof loaded);
    return loaded;
}

// A warp folds a run of tiles into lane 0, which with `chained` starts from `total`.
//
// Loads are only fast if the lanes read side by side, so a tile is a few rows with one packet for
// each lane. The function need not commute, so each row must be folded across the lanes before it
// meets the next. The rows share that work: neighbours swap pieces until each lane holds one row
// only.
template <class T>
struct fold {
    static constexpr int rows = 4;
    static constexpr int tile = rows * 32 * packet<T>::size; // elements

    using gpuplug_signature = T(const void *, int, T, bool);

    // Objects from nvcc keep the loop that they were built with, so a new contract takes a new
    // name.
    GPUPLUG_ANYWHERE static constexpr void write(writer &out) {
        out.put(GPUPLUG_FOLD_NAME "_tiles ");
        spelling<gpuplug_signature>::write(out);
    }

    // Leaves lane n with row n % rows, folded over the `rows` neighbours that n is one of.
    template <class Function>
    GPUPLUG_DEVICE static T trade_rows(Function function, T (&row)[rows], int lane) {
#pragma unroll
        for (int distance = 1; distance < rows; distance *= 2) {
            const bool later = lane & distance;
#pragma unroll
            for (int r = 0; r < rows; r += 2 * distance) {
                const T first = row[r], second = row[r + distance];
                const T given = __shfl_xor_sync(~0u, later ? first : second, distance);
                row[r] = function(later ? given : first, later ? second : given);
            }
        }
        return row[0];
    }

    template <class Function>
    GPUPLUG_DEVICE static T gpuplug_run(Function function, const void *input, int tiles, T total,
                                        bool chained) {
        const int lane = threadIdx.x % 32;
        const packet<T> *next = static_cast<const packet<T> *>(input) + lane;
#pragma unroll 1
        for (; tiles; --tiles, next += rows * 32, chained = true) {
            packet<T> loaded[rows];
#pragma unroll
            for (int r = 0; r < rows; ++r)
                loaded[r] = read_once(next + r * 32);
            T row[rows];
#pragma unroll
            for (int r = 0; r < rows; ++r) {
                row[r] = loaded[r].value[0];
#pragma unroll
                for (int i = 1; i < packet<T>::size; ++i)
                    row[r] = function(row[r], loaded[r].value[i]);
            }
            T value = trade_rows(function, row, lane);
            // Along each row, and then from row to row. A lane that has passed its value on is
            // done.
#pragma unroll 1
            for (int distance = rows, done = 0; done != 31;
                 distance = distance == 16 ? 1 : 2 * distance) {
                const T later = __shfl_down_sync(~0u, value, distance);
                done |= distance;
                if (!(lane & done))
                    value = function(value, later);
            }
            if (lane == 0)
                total = chained ? function(total, value) : value;
        }
        return total;
    }
};

GPUPLUG_ANYWHERE fold<float> fold_of(float *);
GPUPLUG_ANYWHERE fold<double> fold_of(double *);

// This default loop is a template, so that it gives way to a PLUGIN_LOOP of the user's.
template <class T>
GPUPLUG_ANYWHERE decltype(fold_of((T *)nullptr)) gpuplug_loop_of(tag<T(T, T)>);

} // namespace gpuplug::detail
#endif

#endif
