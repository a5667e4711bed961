// A polished floor of light and dark squares.
#include "../material.h"

struct Tiles : Material {
    Vec colour;

    __device__ explicit Tiles(Vec chosen) : colour(chosen) {}

    __device__ Bounce scatter(const Hit &hit, Random &random) const override {
        if (random.next() < 0.6f * hit.reflectance())
            return {{1, 1, 1}, false, hit.mirrored()};
        const bool dark = int(floorf(0.7f * (hit.point.x + hit.point.z)) +
                              floorf(0.7f * (hit.point.x - hit.point.z))) &
                          1;
        return {(dark ? 0.45f : 1.0f) * colour, true, {}};
    }
};

__device__ Material *make(Vec colour) {
    return new Tiles(colour);
}
PLUGIN_EXPORT(Material *(Vec), make);
