// What the particle code and its pair potentials agree on.
#ifndef PARTICLES_H
#define PARTICLES_H

#include <gpuplug/device.cuh>

struct Vector {
    double x, y, z;
};

constexpr int type_count = 3;

// The force on the particle at the first position from the one at the second.
PLUGIN_INTERFACE(pair_potential, Vector(const Vector &, const Vector &));

#ifdef __CUDACC__
// What forces.cu offers to plugins: the range of all forces, and a - b in the periodic box.
extern __constant__ double cutoff;
__device__ Vector separation(const Vector &a, const Vector &b);
#endif

#endif
