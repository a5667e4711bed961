// The source of the cubin in the corpus, which the unit tests read too. In this directory:
//     nvcc -dc -cubin -arch=sm_90 -I../../../../include seed.cu -o ../corpus/fuzz-cubin/seed.cubin
// later_records.cubin is a copy in which one record's name is overwritten with gpuplug_record_v9.
#include <gpuplug/device.cuh>

struct Decay {
    float rate = 0.5f;
};
PLUGIN_PARAMETERS(Decay, rate);

__device__ int calls[2] = {3, 4};
PLUGIN_KEEP(calls);

__device__ float decay(const Decay &p, float t) {
    return p.rate * t;
}
PLUGIN_EXPORT(float(float), decay);

__global__ void step(int *out) {
    *out = calls[1];
}
