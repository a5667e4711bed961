__device__ float speaks(float x) {
    if (x == 42)
        printf("a plugin says %d and %.2f\n", int(x), x / 8);
    return x + 1;
}
