// What the particle code and its pair potentials agree on.
#ifndef PARTICLES_H
#define PARTICLES_H

struct Vector {
    double x, y, z;
};

// The force on the particle at the first position from the one at the second.
typedef Vector (*pair_potential)(const Vector &, const Vector &);

// What the program offers to plugins: the range of all forces, and a - b in the periodic box.
extern __constant__ double cutoff;
__device__ Vector separation(const Vector &a, const Vector &b);

#endif
