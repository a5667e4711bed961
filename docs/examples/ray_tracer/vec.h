// Points, directions and colours.
#ifndef VEC_H
#define VEC_H

struct Vec {
    float x, y, z;
};

__device__ inline Vec operator+(Vec a, Vec b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z};
}

__device__ inline Vec operator-(Vec a, Vec b) {
    return {a.x - b.x, a.y - b.y, a.z - b.z};
}

__device__ inline Vec operator*(Vec a, Vec b) {
    return {a.x * b.x, a.y * b.y, a.z * b.z};
}

__device__ inline Vec operator*(float k, Vec a) {
    return {k * a.x, k * a.y, k * a.z};
}

__device__ inline float dot(Vec a, Vec b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

__device__ inline Vec cross(Vec a, Vec b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

__device__ inline Vec unit(Vec a) {
    return 1 / sqrtf(dot(a, a)) * a;
}

// `a` where t is 0 or less, and `b` where it is 1 or more.
__device__ inline Vec mix(Vec a, Vec b, float t) {
    return a + fminf(fmaxf(t, 0.0f), 1.0f) * (b - a);
}

#endif
