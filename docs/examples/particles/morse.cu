// U(r) = depth (1 - exp(-stiffness (r - length)))^2
#include "particles.h"

struct Morse {
    double depth = 0.75;
    double stiffness = 2.0;
    double length = 1.25;
};
PLUGIN_PARAMETERS(Morse, depth, stiffness, length);

__device__ Vector morse(const Morse &p, const Vector &a, const Vector &b) {
    const Vector d = separation(a, b);
    const double r = sqrt(d.x * d.x + d.y * d.y + d.z * d.z);
    if (r >= cutoff)
        return {};
    const double decay = exp(-p.stiffness * (r - p.length));
    const double scale = 2 * p.depth * p.stiffness * decay * (decay - 1) / r;
    return {scale * d.x, scale * d.y, scale * d.z};
}
