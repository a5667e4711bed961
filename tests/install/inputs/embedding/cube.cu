__constant__ float scale = 1;

__device__ float cube(float x) { return scale * x * x * x; }
