__constant__ float primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};

__device__ float constants(float x) {
    return x * primes[int(x) % 8];
}
