// Keeps 48 values alive at once, so it takes all the registers that it may. Each round doubles
// their sum, so for a whole x the result is (48 * x + 1128) * 2^x.
__device__ float heavy(float x) {
    float cells[48];
#pragma unroll
    for (int i = 0; i < 48; i++)
        cells[i] = x + i;
#pragma unroll 1
    for (int round = 0; round < int(x); round++) {
        const float first = cells[0];
#pragma unroll
        for (int i = 0; i < 48; i++)
            cells[i] += i < 47 ? cells[i + 1] : first;
    }
    float sum = 0;
#pragma unroll
    for (int i = 0; i < 48; i++)
        sum += cells[i];
    return sum;
}
