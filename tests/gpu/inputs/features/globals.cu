__device__ float squares[5] = {0, 1, 4, 9, 16};
__device__ float *upper = squares + 2;

__device__ float globals(float x) {
    return squares[int(x) % 5] + 100 * upper[int(x) % 3];
}
