__device__ float heap(float x) {
    const int count = int(x) % 7 + 1;
    volatile float *cells = static_cast<float *>(malloc(count * sizeof(float)));
    if (!cells)
        return -1;
    for (int i = 0; i < count; i++)
        cells[i] = x * i;
    const float last = cells[count - 1];
    free(const_cast<float *>(cells));
    return last;
}
