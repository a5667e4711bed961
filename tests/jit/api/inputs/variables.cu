// Variables of each kind, for nvcc to compile.
#include <gpuplug/device.cuh>

struct Tally {
    int step;
    mutable int sum;
};
extern __device__ const Tally tally = {1, 0};
PLUGIN_VARIABLE(tally);
__device__ const float *__restrict__ restricted;
PLUGIN_VARIABLE(restricted);
extern __constant__ const float2 origin = {1, 2};
PLUGIN_VARIABLE(origin);

namespace physics {
__managed__ float gain = 2;
PLUGIN_VARIABLE(gain);
} // namespace physics
