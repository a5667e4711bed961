// The particle code's own device code. It is compiled ahead of time, by nvcc -dc.
#include "particles.h"

__constant__ Vector box;
__constant__ plugin_ref<pair_potential> potentials[type_count][type_count];

__constant__ double cutoff;
PLUGIN_VARIABLE(cutoff); // lets plugin_set() convert text to its type

__device__ Vector separation(const Vector &a, const Vector &b) {
    return {remainder(a.x - b.x, box.x), remainder(a.y - b.y, box.y), remainder(a.z - b.z, box.z)};
}

namespace md {

__global__ void sum_forces(const Vector *positions, const int *types, Vector *forces, int count) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count)
        return;
    Vector sum = {};
    for (int j = 0; j < count; j++) {
        if (j == i)
            continue;
        const Vector force = potentials[types[i]][types[j]](positions[i], positions[j]);
        sum = {sum.x + force.x, sum.y + force.y, sum.z + force.z};
    }
    forces[i] = sum;
}

} // namespace md
