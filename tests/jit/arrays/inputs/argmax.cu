struct Best {
    float value;
    long index;
};

__device__ Best candidate(float x, plugin_index i) {
    return {x, i};
}
PLUGIN_EXPORT(Best(float, plugin_index), candidate);

// Elements come in order, so the first of two equals wins without a look at the indices.
__device__ Best better(Best a, Best b) {
    return b.value > a.value ? b : a;
}
PLUGIN_EXPORT(Best(Best, Best), better);
