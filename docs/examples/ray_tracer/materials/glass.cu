// Reflects some rays, and bends the rest by Snell's law.
#include "../material.h"

struct Glass : Material {
    Vec colour;

    __device__ explicit Glass(Vec chosen) : colour(chosen) {}

    __device__ Bounce scatter(const Hit &hit, Random &random) const override {
        const bool entering = dot(hit.incoming, hit.normal) < 0;
        const Vec facing = (entering ? 1.0f : -1.0f) * hit.normal;
        const float ratio = entering ? 1 / 1.5f : 1.5f, cosine = -dot(hit.incoming, facing);
        const float bent_squared = 1 - ratio * ratio * (1 - cosine * cosine);
        if (bent_squared < 0 || random.next() < hit.reflectance())
            return {{1, 1, 1}, false, hit.mirrored()};
        return {colour, false,
                ratio * hit.incoming + (ratio * cosine - sqrtf(bent_squared)) * facing};
    }
};

__device__ Material *make(Vec colour) {
    return new Glass(colour);
}
PLUGIN_EXPORT(Material *(Vec), make);
