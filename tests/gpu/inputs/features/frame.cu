__device__ float frame(float x) {
    volatile float cells[2048];
    for (int i = 0; i < 2048; i++)
        cells[i] = x + i;
    return cells[int(x) * 37 % 2048] + cells[2047];
}
