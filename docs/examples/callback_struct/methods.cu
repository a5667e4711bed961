#include "map.h"

__device__ float manhattan(const Point &a, const Point &b) {
    return fabsf(a.x - b.x) + fabsf(a.y - b.y);
}

__device__ int slow(int radius, int epoch) {
    return radius >> (epoch / 2);
}

__device__ float inverse(float rate, int epoch) {
    return rate / float(1 + epoch);
}
