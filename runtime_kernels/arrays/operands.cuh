// From a position among the axes to the operands' elements there.
//
// Generated code describes a kernel by a struct, called V here, which has:
//
//     function, transform          the interfaces; the second is void if there is none
//     position                     unsigned, or unsigned long long if that cannot hold every offset
//     arguments, result            a list of operands, and one more
//     width                        the elements in a packet
//     packets                      how many of those a thread loads before it uses any
//     kept_rank, reduced_rank, cells, initial_cell
#ifndef GP_RUNTIME_KERNELS_ARRAYS_OPERANDS_CUH
#define GP_RUNTIME_KERNELS_ARRAYS_OPERANDS_CUH

#include <arrays/launch.h>
#include <arrays/machine.cuh>

namespace gpuplug::arrays {

using detail::word;

// `Cell` counts words, and `Tile` bytes of shared memory.
template <class T, int Number, gp_array_access Access, bool Read, bool Written, int Cell, int Tile>
struct operand {
    using type = T;
    static constexpr int number = Number, cell = Cell, tile = Tile;
    static constexpr gp_array_access access = Access;
    static constexpr bool read = Read, written = Written;
};

template <class... Operands>
struct list {};

template <int Operands>
struct axis {
    gp_array_extent extent;
    long long strides[Operands];
};

template <class V>
struct parameters {
    gp_array_work work;
    word cells[V::cells];
    axis<V::result::number + 1> axes[V::kept_rank + V::reduced_rank];
};

GPUPLUG_DEVICE unsigned divide(unsigned n, const gp_array_extent &by) {
    return (n + unsigned(word(n) * by.multiplier >> 32)) >> by.shift;
}

GPUPLUG_DEVICE word divide(word n, const gp_array_extent &by) {
    return n / by.count;
}

// Offsets are summed without a sign, since those of threads that are past the end may overflow.
GPUPLUG_DEVICE long long with_sign(unsigned offset) {
    return int(offset);
}

GPUPLUG_DEVICE long long with_sign(word offset) {
    return (long long)offset;
}

template <class T>
GPUPLUG_DEVICE T smaller(T a, T b) {
    return b < a ? b : a;
}

// A coordinate on each axis.
template <class V>
struct place {
    using position = typename V::position;
    position on[V::kept_rank + V::reduced_rank];

    template <int First, int Rank>
    GPUPLUG_DEVICE void split(const parameters<V> &p, position rest) {
#pragma unroll
        for (int i = First; i < First + Rank - 1; ++i) {
            const position outer = divide(rest, p.axes[i].extent);
            on[i] = rest - outer * position(p.axes[i].extent.count);
            rest = outer;
        }
        on[First + Rank - 1] = rest;
    }

    GPUPLUG_DEVICE void set_kept(const parameters<V> &p, position at) {
        split<0, V::kept_rank>(p, at);
    }

    GPUPLUG_DEVICE void set_reduced(const parameters<V> &p, position at) {
        split<V::kept_rank, V::reduced_rank>(p, at);
    }
};

// An operand's stride along `Axis`, in a kernel whose packets lie along `Inner`.
template <class O, int Inner, class V>
GPUPLUG_DEVICE typename V::position stride_of(const parameters<V> &p, int axis) {
    if (axis == Inner && (O::access == GP_ACCESS_PACKED || O::access == GP_ACCESS_REPEATED))
        return O::access == GP_ACCESS_PACKED;
    return typename V::position(p.axes[axis].strides[O::number]);
}

// The offset of a packet's element number `i`.
template <class O, int Inner, class V>
GPUPLUG_DEVICE typename V::position offset_of(const parameters<V> &p, const place<V> &at, int i) {
    typename V::position offset = 0;
#pragma unroll
    for (int axis = 0; axis < V::kept_rank + V::reduced_rank; ++axis)
        offset += at.on[axis] * stride_of<O, Inner>(p, axis);
    return offset + i * stride_of<O, Inner>(p, Inner);
}

template <class O, int Inner, class V>
GPUPLUG_DEVICE word address_of(const parameters<V> &p, const place<V> &at, int i = 0) {
    return p.cells[O::cell] +
           with_sign(offset_of<O, Inner>(p, at, i)) * (long long)sizeof(typename O::type);
}

template <class T>
GPUPLUG_DEVICE T from_bytes(const void *bytes) {
    T value;
    memcpy((void *)&value, bytes, sizeof value);
    return value;
}

// One operand's part of a packet.
template <class O, int Width, bool Packed = (O::access == GP_ACCESS_PACKED && Width > 1)>
struct part {
    using T = typename O::type;
    T values[Width];

    GPUPLUG_DEVICE T get(int i) const { return O::read ? values[i] : T{}; }
    GPUPLUG_DEVICE void set(int i, const T &value) { values[i] = value; }

    template <int Inner, class V>
    GPUPLUG_DEVICE void load(const parameters<V> &p, const place<V> &at) {
#pragma unroll
        for (int i = 0; O::read && i < Width; ++i) {
            if constexpr (O::access == GP_ACCESS_SCALAR)
                values[i] = from_bytes<T>(&p.cells[O::cell]);
            else if constexpr (O::access == GP_ACCESS_INDEX)
                values[i] = T(offset_of<O, Inner>(p, at, i));
            else if (O::access == GP_ACCESS_REPEATED && i)
                values[i] = values[0];
            else
                values[i] = *global_address<const T>(address_of<O, Inner>(p, at, i));
        }
    }

    template <int Inner, class V>
    GPUPLUG_DEVICE void store(const parameters<V> &p, const place<V> &at) const {
#pragma unroll
        for (int i = 0; O::written && i < Width; ++i)
            *global_address<T>(address_of<O, Inner>(p, at, i)) = values[i];
    }
};

// Small elements stay together in their registers, since each call keeps all of them waiting.
template <class O, int Width>
struct part<O, Width, true> {
    using T = typename O::type;
    static constexpr int size = sizeof(T);
    unsigned words[4] = {};

    GPUPLUG_DEVICE T get(int i) const {
        if constexpr (!O::read) {
            return T{};
        } else if constexpr (size < 4) {
            const unsigned bits = words[i * size / 4] >> i * size % 4 * 8;
            return from_bytes<T>(&bits);
        } else {
            return from_bytes<T>(&words[i * size / 4]);
        }
    }

    GPUPLUG_DEVICE void set(int i, const T &value) {
        if constexpr (size < 4) {
            unsigned bits = 0;
            memcpy(&bits, (const void *)&value, size);
            const int shift = i * size % 4 * 8;
            unsigned &whole = words[i * size / 4];
            whole = (O::read ? whole & ~(((1u << 8 * size) - 1) << shift) : whole) | bits << shift;
        } else {
            memcpy(&words[i * size / 4], (const void *)&value, size);
        }
    }

    template <int Inner, class V>
    GPUPLUG_DEVICE void load(const parameters<V> &p, const place<V> &at) {
        if constexpr (O::read)
            load_packet<Width * size, V::reduced_rank != 0>(words, address_of<O, Inner>(p, at));
    }

    template <int Inner, class V>
    GPUPLUG_DEVICE void store(const parameters<V> &p, const place<V> &at) const {
        if constexpr (O::written)
            store_packet<Width * size>(address_of<O, Inner>(p, at), words);
    }
};

// The arguments for `Width` calls, from neighbours along the axis `Inner`.
template <class V, int Width, int Inner, class Arguments = typename V::arguments>
struct packet;

template <class V, int Width, int Inner, class... O>
struct packet<V, Width, Inner, list<O...>> : part<O, Width>... {
    GPUPLUG_DEVICE void load([[maybe_unused]] const parameters<V> &p,
                             [[maybe_unused]] const place<V> &at) {
        (part<O, Width>::template load<Inner>(p, at), ...);
    }

    GPUPLUG_DEVICE void store([[maybe_unused]] const parameters<V> &p,
                              [[maybe_unused]] const place<V> &at) const {
        (part<O, Width>::template store<Inner>(p, at), ...);
    }

    // Calls with element number `i`, and keeps what is left in the references.
    template <class Function>
    GPUPLUG_DEVICE auto call(const Function &function, [[maybe_unused]] int i) {
        return call_with(function, i, part<O, Width>::get(i)...);
    }

  private:
    // The function sees copies: a reference into the packet would put all of it in local memory.
    template <class Function>
    GPUPLUG_DEVICE auto call_with(const Function &function, [[maybe_unused]] int i,
                                  typename O::type... copies) {
        if constexpr (V::result::access == GP_ACCESS_NONE) {
            function(copies...);
            (keep<O>(i, copies), ...);
        } else {
            const typename V::result::type result = function(copies...);
            (keep<O>(i, copies), ...);
            return result;
        }
    }

    template <class One>
    GPUPLUG_DEVICE void keep([[maybe_unused]] int i,
                             [[maybe_unused]] const typename One::type &value) {
        if constexpr (One::written)
            part<One, Width>::set(i, value);
    }
};

} // namespace gpuplug::arrays

// Has a stand-in spelt as the type that it stands for, which gives an interface the same hash.
#define GP_ARRAY_SPELL(type, text)                                                                 \
    template <>                                                                                    \
    struct gpuplug::detail::spelling<type> {                                                       \
        GPUPLUG_ANYWHERE static constexpr void write(writer &out) { out.put(text); }               \
    }

#define GP_ARRAY_EXPECT(interface, type)                                                           \
    static_assert(detail::measure<detail::spelling<interface>>().hash == type,                     \
                  "the kernel would call another interface")

// Launch bounds would lift a specialised kernel's cap on registers, and any count fits these
// blocks.
#define GP_ARRAY_KERNEL(name, body, variant)                                                       \
    extern "C" __global__ void name(                                                               \
        const __grid_constant__ gpuplug::arrays::parameters<variant> p) {                          \
        gpuplug::arrays::body(p);                                                                  \
    }

#endif
