#define CASE(n)                                                                                    \
    case (n):                                                                                      \
        return sinf(x * (0.01f * (n))) + (n)*1.25f;
#define CASES_4(n) CASE(n) CASE(n + 1) CASE(n + 2) CASE(n + 3)
#define CASES_16(n) CASES_4(n) CASES_4(n + 4) CASES_4(n + 8) CASES_4(n + 12)

__device__ float branches(float x) {
    switch (int(x) % 50) {
        CASES_16(0)
        CASES_16(16)
        CASES_16(32)
    default:
        return -1;
    }
}
