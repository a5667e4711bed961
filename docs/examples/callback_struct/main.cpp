// A struct of callbacks with different signatures, copied and reassigned on the host like any
// value: the distance, the radius decay and the rate decay of a self-organising map.
#include "../example.hpp"
#include "map.h"

// Trains a new map on a sample at the origin, in epoch 2. Node 1 is the nearest as the crow flies,
// and node 3 by city blocks. `kept` is the part of each node's way there that should remain.
static void train(plugin_runtime *runtime, Method method, const std::vector<float> &kept) {
    const std::vector<Point> start = {{9, 9}, {3, 3}, {8, 8}, {5, 0}};
    const example::device_array<Point> nodes(runtime, start);
    gpuplug::launch(gpuplug::kernel(runtime, "train"), gpuplug::grid(1, node_count), method,
                    nodes.data(), Point{0, 0}, 2);

    const std::vector<Point> trained = nodes.read();
    for (size_t i = 0; i < node_count; i++) {
        const std::string node = "node " + std::to_string(i);
        example::expect_value(node + " x", trained[i].x, kept[i] * start[i].x, 1e-5);
        example::expect_value(node + " y", trained[i].y, kept[i] * start[i].y, 1e-5);
    }
}

int main() {
    return example::run([] {
        const gpuplug::runtime runtime(PLUGIN_DEVICE_GPU);
        gpuplug::load(runtime, "plugins.yaml");

        const Method original{gpuplug::find<point_distance>(runtime, "euclidean"),
                              gpuplug::find<radius_decay>(runtime, "halving"),
                              gpuplug::find<rate_decay>(runtime, "exponential")};
        Method copy = original;
        copy.distance = gpuplug::find<point_distance>(runtime, "manhattan");
        copy.radius = gpuplug::find<radius_decay>(runtime, "slow");
        copy.rate = gpuplug::find<rate_decay>(runtime, "inverse");

        std::puts("The original moves node 1 a quarter of the way:");
        train(runtime, original, {1, 0.75f, 1, 1});
        std::puts("\nThe reassigned copy moves node 3 and its neighbour a third of the way:");
        train(runtime, copy, {1, 1, 2.0f / 3, 2.0f / 3});
    });
}
