// Returns 1000 * VERSION plus the number of calls so far.
__device__ int calls;

__device__ float counter(float) {
    return 1000 * VERSION + ++calls;
}
