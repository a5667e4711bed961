// U(r) = 4 epsilon ((sigma / r)^12 - (sigma / r)^6)
#include "particles.h"

struct LennardJones {
    double epsilon = 1.0;
    double sigma = 1.0;
};
PLUGIN_PARAMETERS(LennardJones, epsilon, sigma);

__device__ Vector lennard_jones(const LennardJones &p, const Vector &a, const Vector &b) {
    const Vector d = separation(a, b);
    const double r2 = d.x * d.x + d.y * d.y + d.z * d.z;
    if (r2 >= cutoff * cutoff)
        return {};
    const double s2 = p.sigma * p.sigma / r2, s6 = s2 * s2 * s2;
    const double scale = 24 * p.epsilon * s6 * (2 * s6 - 1) / r2;
    return {scale * d.x, scale * d.y, scale * d.z};
}
