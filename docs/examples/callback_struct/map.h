#ifndef MAP_H
#define MAP_H

#include <gpuplug/device.cuh>

struct Point {
    float x, y;
};

PLUGIN_INTERFACE(point_distance, float(const Point &, const Point &));
PLUGIN_INTERFACE(radius_decay, int(int radius, int epoch));
PLUGIN_INTERFACE(rate_decay, float(float rate, int epoch));

// How a self-organising map learns.
struct Method {
    plugin_ref<point_distance> distance;
    plugin_ref<radius_decay> radius;
    plugin_ref<rate_decay> rate;
};

constexpr int node_count = 4;

#endif
