__device__ void multiply(int &a, int &b) {
    a *= b;
}
