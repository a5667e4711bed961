// A function with a parameter. Callers still see a float(float); set "leaky_relu.slope", or make
// instances with slopes of their own.
struct Leak {
    float slope = 0.01f;
};
PLUGIN_PARAMETERS(Leak, slope);

__device__ float leaky_relu(const Leak &leak, float x) { return x < 0.0f ? leak.slope * x : x; }
