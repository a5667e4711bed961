// What the ray tracer and its materials agree on.
#ifndef MATERIAL_H
#define MATERIAL_H

#include "vec.h"

struct Random {
    unsigned state;

    // From 0 up to 1.
    __device__ float next() {
        state += 0x9e3779b9u;
        unsigned bits = (state ^ state >> 16) * 0x85ebca6bu;
        bits = (bits ^ bits >> 13) * 0xc2b2ae35u;
        return float(bits >> 8) / (1 << 24);
    }

    __device__ Vec direction() {
        const float height = 2 * next() - 1, angle = 6.2831853f * next();
        const float radius = sqrtf(1 - height * height);
        return {radius * cosf(angle), height, radius * sinf(angle)};
    }
};

struct Hit {
    Vec point;
    Vec normal;   // points out of the object
    Vec incoming; // the ray's direction

    __device__ Vec mirrored() const { return incoming - 2 * dot(incoming, normal) * normal; }

    // The share of the light that a clear surface reflects, by Schlick's approximation.
    __device__ float reflectance() const {
        const float grazing = 1 - fabsf(dot(incoming, normal)), squared = grazing * grazing;
        return 0.04f + 0.96f * squared * squared * grazing;
    }
};

struct Bounce {
    Vec tint;
    bool matte;    // scatters in every direction
    Vec direction; // unless it is matte
};

struct Material {
    __device__ virtual Bounce scatter(const Hit &hit, Random &random) const = 0;
};

#endif
