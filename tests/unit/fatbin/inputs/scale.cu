// Small, with a load and a multiply-add for ptxas's options to change.
__global__ void scale(float *values, float factor) {
    values[threadIdx.x] = values[threadIdx.x] * factor + 1;
}
