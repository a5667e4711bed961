__device__ double apply(double x) {
    return x + 1;
}
__device__ float apply(float x) {
    return x * 46;
}
__device__ float apply(int x) {
    return x + 2;
}
__device__ float apply(float x, float y) {
    return x + y;
}
