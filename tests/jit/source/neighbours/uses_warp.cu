__device__ float apply(float x) {
    return __any_sync(__activemask(), x == 2) ? 86 : 0;
}
