__device__ void add(int &a, int &b) {
    a += b;
}
