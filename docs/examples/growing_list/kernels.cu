#include "list.h"

__device__ plugin_ref<operation> device_list[list_capacity];
__constant__ plugin_ref<operation> constant_list[list_capacity];

// Thread i calls entry i.
__global__ void call_each(bool from_constant, int a, int b, int *results) {
    const unsigned i = threadIdx.x;
    const plugin_ref<operation> entry = from_constant ? constant_list[i] : device_list[i];
    entry(a, b);
    results[i] = a;
}
