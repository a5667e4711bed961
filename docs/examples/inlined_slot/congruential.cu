__device__ unsigned congruential(unsigned x) {
    return 69069 * x + 1;
}
PLUGIN_EXPORT(unsigned(unsigned), congruential);
