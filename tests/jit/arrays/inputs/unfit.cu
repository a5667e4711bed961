// Functions that cannot be applied to arrays.
struct Counted {
    int copies;
    __device__ Counted(const Counted &other) : copies(other.copies + 1) {}
};

__device__ int copies(float, Counted counted) {
    return counted.copies;
}
PLUGIN_EXPORT(int(float, Counted), copies);

struct Hidden;

__device__ int peek(const Hidden &) {
    return 0;
}
PLUGIN_EXPORT(int(const Hidden &), peek);

struct Large {
    double values[40];
};

__device__ double first(const Large &large) {
    return large.values[0];
}
PLUGIN_EXPORT(double(const Large &), first);

__device__ int &same(int &x) {
    return x;
}
PLUGIN_EXPORT(int &(int &), same);

__device__ int consume(int &&x) {
    return x;
}
PLUGIN_EXPORT(int(int &&), consume);

__device__ void silent(int) {}
PLUGIN_EXPORT(void(int), silent);

__global__ void kernel(int *) {}
PLUGIN_EXPORT(plugin_global<void(int *)>, kernel);
