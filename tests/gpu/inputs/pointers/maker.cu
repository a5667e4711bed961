// Leaves an object of one of its classes with the dispatcher.
#include "shared.h"

#ifndef VERSION
#define VERSION 1
#endif

struct Oblong : Shape {
#if defined(SWAPPED_MEMBERS)
    float height = 3, width = 2;
#else
    float width = 2, height = 3;
#endif
#ifdef NEW_MEMBER
    double depth = 1;
#endif

    __device__ float area(float scale) const override {
        return scale * width + height * VERSION;
    }
    __device__ ~Oblong() override {
        destroyed = VERSION;
    }

#ifdef SWAPPED_VIRTUALS
    __device__ virtual float tall() const {
        return height;
    }
    __device__ virtual float wide() const {
        return width;
    }
#else
    __device__ virtual float wide() const {
        return width;
    }
    __device__ virtual float tall() const {
        return height;
    }
#endif
#ifdef NEW_VIRTUAL
    __device__ virtual float round() const {
        return 2 * (width + height);
    }
#endif
};

__device__ float maker(float) {
    shape = new Oblong;
    return 0;
}
