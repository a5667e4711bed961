// Needs several times the stack that a context starts with.
__device__ __noinline__ float sum_to(int n) {
    volatile float cells[16];
    cells[n % 16] = n;
    return n ? sum_to(n - 1) + cells[n % 16] : 0;
}

__device__ float recursive(float x) {
    return sum_to(int(x) % 64);
}
