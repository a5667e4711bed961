// A slightly rough mirror.
#include "../material.h"

struct Metal : Material {
    Vec colour;

    __device__ explicit Metal(Vec chosen) : colour(chosen) {}

    __device__ Bounce scatter(const Hit &hit, Random &random) const override {
        return {mix(colour, {1, 1, 1}, hit.reflectance()), false,
                hit.mirrored() + 0.04f * random.direction()};
    }
};

__device__ Material *make(Vec colour) {
    return new Metal(colour);
}
PLUGIN_EXPORT(Material *(Vec), make);
