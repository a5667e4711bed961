#include "filler.h"

__global__ void squares(int *values) {
    values[threadIdx.x] = threadIdx.x * threadIdx.x;
}
PLUGIN_EXPORT(filler, squares);

template <int Factor>
__global__ void multiples(int *values) {
    values[threadIdx.x] = Factor * threadIdx.x;
}
PLUGIN_EXPORT(filler, multiples<7>);
