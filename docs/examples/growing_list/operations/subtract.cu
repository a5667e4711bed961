__device__ void subtract(int &a, int &b) {
    a -= b;
}
