#include "map.h"

__device__ float euclidean(const Point &a, const Point &b) {
    return hypotf(a.x - b.x, a.y - b.y);
}
PLUGIN_EXPORT(point_distance, euclidean);

__device__ float manhattan(const Point &a, const Point &b) {
    return fabsf(a.x - b.x) + fabsf(a.y - b.y);
}
PLUGIN_EXPORT(point_distance, manhattan);

__device__ int halving(int radius, int epoch) {
    return radius >> epoch;
}
PLUGIN_EXPORT(radius_decay, halving);

__device__ int slow(int radius, int epoch) {
    return radius >> (epoch / 2);
}
PLUGIN_EXPORT(radius_decay, slow);

__device__ float exponential(float rate, int epoch) {
    return rate * exp2f(-float(epoch));
}
PLUGIN_EXPORT(rate_decay, exponential);

__device__ float inverse(float rate, int epoch) {
    return rate / float(1 + epoch);
}
PLUGIN_EXPORT(rate_decay, inverse);
