// Built without -rdc, so its function pointer stays an address.
static __device__ __noinline__ float nine() {
    return 9;
}
static __device__ float (*volatile stored)() = nine;

static __global__ void call_stored(float *out) {
    *out = stored();
}

void launch_whole(float *out) {
    call_stored<<<1, 1>>>(out);
}
