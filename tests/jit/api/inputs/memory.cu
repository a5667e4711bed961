// Every kind of variable. Each function adds x to one of them, and returns what it then holds.
__device__ float plain = 10 * VERSION;
__device__ float zeroed;
__device__ float marked = 10 * VERSION;
PLUGIN_KEEP(marked);
__constant__ float constant = 10 * VERSION;
static __device__ float in_file = 10 * VERSION;
namespace inner {
__device__ float nested = 10 * VERSION;
}
__device__ float buffer[4] = {1, 2, 3, 4};
__device__ float *pointer = buffer + 2;
__device__ struct Mixed {
    float count;
    float *cell;
} mixed = {0, buffer + 3};

#if VERSION == 1
__device__ int retyped = 10;
#else
__device__ float retyped = 20;
#endif
PLUGIN_KEEP(retyped);

#define EXPORT(name, ...)                                                                          \
    __device__ float name(float x) {                                                               \
        __VA_ARGS__;                                                                               \
    }                                                                                              \
    PLUGIN_EXPORT(float(float), name)

EXPORT(add_plain, return plain += x);
EXPORT(add_zeroed, return zeroed += x);
EXPORT(add_marked, return marked += x);
EXPORT(add_retyped, return retyped += x);
EXPORT(add_in_file, return in_file += x);
EXPORT(add_nested, return inner::nested += x);
EXPORT(add_local, static float local = 10 * VERSION; return local += x);
EXPORT(add_pointed, *pointer += x; return buffer[2]);
EXPORT(add_mixed, *mixed.cell += x; return buffer[3] + 100 * ++mixed.count);
EXPORT(read_constant, return constant + x);
