#include "map.h"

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
