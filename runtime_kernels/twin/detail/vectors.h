// CUDA's vector types, with the sizes and alignments that they have on a GPU.
#ifndef GPUPLUG_TWIN_DETAIL_VECTORS_H
#define GPUPLUG_TWIN_DETAIL_VECTORS_H

#include <twin/detail/qualifiers.h>

// Keeps the toolkit's own definitions out, should one of its headers be read.
#define __VECTOR_TYPES_H__
#define __VECTOR_FUNCTIONS_H__

#define GPUPLUG_VECTOR4(name, T, alignment)                                                        \
    struct alignas(alignment) name {                                                               \
        T x, y, z, w;                                                                              \
    };                                                                                             \
    inline name make_##name(T x, T y, T z, T w) {                                                  \
        return {x, y, z, w};                                                                       \
    }

#define GPUPLUG_VECTORS(name, T)                                                                   \
    struct name##1 {                                                                               \
        T x;                                                                                       \
    };                                                                                             \
    struct alignas(2 * sizeof(T)) name##2 {                                                        \
        T x, y;                                                                                    \
    };                                                                                             \
    struct name##3 {                                                                               \
        T x, y, z;                                                                                 \
    };                                                                                             \
    inline name##1 make_##name##1(T x) {                                                           \
        return {x};                                                                                \
    }                                                                                              \
    inline name##2 make_##name##2(T x, T y) {                                                      \
        return {x, y};                                                                             \
    }                                                                                              \
    inline name##3 make_##name##3(T x, T y, T z) {                                                 \
        return {x, y, z};                                                                          \
    }                                                                                              \
    GPUPLUG_VECTOR4(name##4, T, sizeof(T) < 4 ? 4 * sizeof(T) : 16)

#define GPUPLUG_WIDE_VECTORS(name, T)                                                              \
    GPUPLUG_VECTORS(name, T)                                                                       \
    GPUPLUG_VECTOR4(name##4_16a, T, 16)                                                            \
    GPUPLUG_VECTOR4(name##4_32a, T, 32)

GPUPLUG_VECTORS(char, signed char)
GPUPLUG_VECTORS(uchar, unsigned char)
GPUPLUG_VECTORS(short, short)
GPUPLUG_VECTORS(ushort, unsigned short)
GPUPLUG_VECTORS(int, int)
GPUPLUG_VECTORS(uint, unsigned)
GPUPLUG_VECTORS(float, float)
GPUPLUG_WIDE_VECTORS(long, long)
GPUPLUG_WIDE_VECTORS(ulong, unsigned long)
GPUPLUG_WIDE_VECTORS(longlong, long long)
GPUPLUG_WIDE_VECTORS(ulonglong, unsigned long long)
GPUPLUG_WIDE_VECTORS(double, double)

#undef GPUPLUG_WIDE_VECTORS
#undef GPUPLUG_VECTORS
#undef GPUPLUG_VECTOR4

struct dim3 {
    unsigned x, y, z;

    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
    constexpr operator uint3() const { return {x, y, z}; }
};

#endif
