// Unlike fmaxf(x, 0), this passes a NaN on.
__device__ float relu(float x) { return x < 0.0f ? 0.0f : x; }
