__device__ float clip(float x) {
    return fminf(x, 2.0f);
}
