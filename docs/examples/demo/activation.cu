__device__ float activation(float x) {
    return fmaxf(x, 0.0f);
}
