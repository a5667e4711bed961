#include <vector>

__device__ float apply(float x) {
    std::vector<float> values(3, x);
    return values[1];
}
