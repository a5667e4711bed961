__constant__ float rate, taps[3];

__device__ float stdp(float dt) { return rate * taps[0] * expf(-fabsf(dt) / WINDOW); }
