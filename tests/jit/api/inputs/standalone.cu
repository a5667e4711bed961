// For nvcc to compile without -dc.
__global__ void clear(float *value) {
    *value = 0;
}
