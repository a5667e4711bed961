__device__ float response(float x) {
    return x * x + 1;
}
