// One of each kind of symbol and relocation that a cubin's variables can have.
#include <assert.h>
#include <stdio.h>

__device__ float buffer[4];
__constant__ float weights[2] = {1, 2};
__managed__ int managed = 3;
static __device__ int in_file;

__device__ float twice(float x) {
    return 2 * x;
}

__device__ float *to_global = buffer + 1;
__device__ const float *to_constant = weights;
__constant__ float *from_constant = buffer;
__device__ float (*to_function)(float) = twice;
__device__ const char *to_literal = "text";

#pragma pack(push, 1)
struct Packed {
    char tag;
    float *data;
    float (*function)(float);
};
#pragma pack(pop)
__device__ Packed packed = {1, buffer, twice};

struct Shape {
    __device__ virtual float area() const { return 1; }
};

__device__ float symbols(float x) {
    __shared__ float tile[32];
    extern __shared__ float dynamic[];
    static int calls;
    tile[threadIdx.x] = x + dynamic[0];
    __syncthreads();
    assert(x >= 0);
    printf("%s %d\n", to_literal, ++calls + ++in_file + managed);
    const Shape *shape = new Shape;
    return shape->area() + tile[0] + *to_global + *to_constant + *from_constant + to_function(x) +
           packed.function(*packed.data) + sin(double(x));
}

__global__ void apply_symbols(float *value) {
    *value = symbols(*value);
}

__device__ void (*to_kernel)(float *) = apply_symbols;
