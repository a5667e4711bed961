// Paint under a clear coat.
#include "../material.h"

struct Lacquer : Material {
    Vec colour;

    __device__ explicit Lacquer(Vec chosen) : colour(chosen) {}

    __device__ Bounce scatter(const Hit &hit, Random &random) const override {
        if (random.next() < hit.reflectance())
            return {{1, 1, 1}, false, hit.mirrored()};
        const Vec paint = colour;
        return {paint, true, {}};
    }
};

__device__ Material *make(Vec colour) {
    return new Lacquer(colour);
}
PLUGIN_EXPORT(Material *(Vec), make);
