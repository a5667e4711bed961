// Inside a namespace this overload would hide the built-in ones, and capture the call below.
__device__ short max(short a, short b) {
    return a > b ? a : b;
}

__device__ float capturing(float x) {
    return max(x, 1.5f);
}
