__device__ float blur(float x) { return x / RADIUS; }
