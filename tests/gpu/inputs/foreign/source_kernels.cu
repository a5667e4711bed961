// The part of the dispatcher that is loaded as source.
extern __device__ int in_object;
__device__ int in_source = 1;

__global__ void count_in_source(float *value) {
    *value = 100 * ++in_object + ++in_source;
}
