// Uses what framework.cu offers.
extern __constant__ float box;
__device__ float doubled(float x);

__device__ float client(float x) {
    return doubled(x) + box;
}
