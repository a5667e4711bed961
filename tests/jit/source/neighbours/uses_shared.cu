__device__ float apply(float x) {
    __shared__ float kept;
    kept = x;
    return kept * 42;
}
