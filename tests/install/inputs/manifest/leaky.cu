struct Leak {
    float slope = 0.01f;
};
PLUGIN_PARAMETERS(Leak, slope);

__device__ float leaky(const Leak &leak, float x) { return x < 0 ? leak.slope * x : x; }
