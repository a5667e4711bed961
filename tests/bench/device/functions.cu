// A plugin, which the baselines also compile ahead of time.

__device__ float gelu(float x) {
    return 0.5f * x * (1.0f + erff(x * 0.70710678f));
}

// Close enough to the identity that thousands of passes still depend on the input.
__device__ float multiply_add(float x) {
    return x * 0.9999f + 0.001f;
}

__device__ float gated_gelu(float x, float gate) {
    return gelu(x) * gate;
}

__device__ float sum(float left, float right) {
    return left + right;
}
