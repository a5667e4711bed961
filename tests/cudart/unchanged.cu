// A program that knows nothing of gpuplug. For each line of input, it prints filter(3).
#include <cstdio>

__device__ float identity(float x) {
    return x;
}
__device__ float (*filter)(float) = identity;
__managed__ float result;

__global__ void apply() {
    result = filter(3);
}

int main() {
    for (char line[8]; std::fgets(line, sizeof line, stdin);) {
        apply<<<1, 1>>>();
        if (cudaDeviceSynchronize() != cudaSuccess)
            return 1;
        std::printf("%g\n", result);
        std::fflush(stdout);
    }
}
