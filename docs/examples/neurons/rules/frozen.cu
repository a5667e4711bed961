// No learning.
__device__ float frozen(float) {
    return 0.0f;
}
