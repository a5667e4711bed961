// A struct of callbacks with different signatures, copied and reassigned on the host like any
// value: the distance, the radius decay and the rate decay of a self-organising map.
// The source knows nothing of gpuplug. Start it with GPUPLUG_WATCH=plugins.yaml, which points the
// three `chosen_` variables at plugins.
#include "../example_cuda.hpp"
#include "map.h"

constexpr int node_count = 4;

__device__ float euclidean(const Point &a, const Point &b) {
    return hypotf(a.x - b.x, a.y - b.y);
}

__device__ int halving(int radius, int epoch) {
    return radius >> epoch;
}

__device__ float exponential(float rate, int epoch) {
    return rate * exp2f(-float(epoch));
}

__device__ Method standard = {euclidean, halving, exponential};

__device__ float (*chosen_distance)(const Point &, const Point &) = euclidean;
__device__ int (*chosen_radius)(int, int) = halving;
__device__ float (*chosen_rate)(float, int) = exponential;

// One step for a chain of nodes, a thread each: the node nearest to the sample, and its neighbours
// in the chain, move towards it.
__global__ void train(Method method, Point *nodes, Point sample, int epoch) {
    __shared__ float distances[node_count];
    const int own = threadIdx.x;
    distances[own] = method.distance(nodes[own], sample);
    __syncthreads();

    int nearest = 0;
    for (int i = 1; i < node_count; i++) {
        if (distances[i] < distances[nearest])
            nearest = i;
    }
    if (abs(own - nearest) <= method.radius(2, epoch)) {
        const float rate = method.rate(1.0f, epoch);
        nodes[own].x += rate * (sample.x - nodes[own].x);
        nodes[own].y += rate * (sample.y - nodes[own].y);
    }
}

// Trains a new map on a sample at the origin, in epoch 2. Node 1 is the nearest as the crow flies,
// and node 3 by city blocks. Tells whether each node is left with the part `kept` of its way there.
static bool leaves(Method method, const std::vector<float> &kept) {
    const std::vector<Point> start = {{9, 9}, {3, 3}, {8, 8}, {5, 0}};
    const example::cuda_array<Point> nodes(start);
    train<<<1, node_count>>>(method, nodes.data(), Point{0, 0}, 2);

    const std::vector<Point> trained = nodes.read();
    float error = 0;
    for (int i = 0; i < node_count; i++)
        error += hypotf(trained[i].x - kept[i] * start[i].x, trained[i].y - kept[i] * start[i].y);
    return error < 1e-4f;
}

static void compare_methods() {
    const example::Workspace workspace("methods.cu");
    Method original;
    example::cuda(cudaMemcpyFromSymbol(&original, standard, sizeof original));
    Method copy = original;
    example::cuda(cudaMemcpyFromSymbol(&copy.distance, chosen_distance, sizeof copy.distance));
    example::cuda(cudaMemcpyFromSymbol(&copy.radius, chosen_radius, sizeof copy.radius));
    example::cuda(cudaMemcpyFromSymbol(&copy.rate, chosen_rate, sizeof copy.rate));

    example::expect(leaves(original, {1, 0.75f, 1, 1}),
                    "the original moves node 1 a quarter of the way");
    example::expect(leaves(copy, {1, 1, 2.0f / 3, 2.0f / 3}),
                    "with GPUPLUG_WATCH=plugins.yaml, the copy moves nodes 2 and 3 by a third");

    workspace.edit("methods.cu", "1 + epoch", "3 + epoch");
    example::wait_for("the edit", [&] { return !leaves(copy, {1, 1, 2.0f / 3, 2.0f / 3}); });
    example::expect(leaves(copy, {1, 1, 0.8f, 0.8f}), "after an edit it moves them by a fifth");
    example::expect(leaves(original, {1, 0.75f, 1, 1}), "the original does as before");
}

int main() {
    return example::run(compare_methods);
}
