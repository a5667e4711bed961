// Functions whose results are exact, and differ if any two arguments or elements change places.
__device__ unsigned weigh(unsigned a, unsigned b) {
    return 3 * a + 5 * b;
}
PLUGIN_EXPORT(unsigned(unsigned, unsigned), weigh);

__device__ unsigned long widen(unsigned char a, const unsigned short &b, unsigned long c) {
    return 3ul * a + 5ul * b + 7 * c;
}
PLUGIN_EXPORT(unsigned long(unsigned char, const unsigned short &, unsigned long), widen);

__device__ unsigned locate(plugin_index i, unsigned a) {
    return 3 * a + unsigned(i);
}
PLUGIN_EXPORT(unsigned(plugin_index, unsigned), locate);

__device__ unsigned char count(plugin_index i) {
    return (unsigned char)(i % 251);
}
PLUGIN_EXPORT(unsigned char(plugin_index), count);

__device__ unsigned char split(unsigned short &middle, const unsigned &a, unsigned &high) {
    middle += (unsigned short)(a >> 8);
    high += a >> 24;
    return (unsigned char)a;
}
PLUGIN_EXPORT(unsigned char(unsigned short &, const unsigned &, unsigned &), split);

// Each value is a function x -> (high half | 1) * x + low half, and this applies one after the
// other. That is associative, and does not commute.
__device__ unsigned chain(unsigned first, unsigned second) {
    const unsigned factor = second >> 16 | 1;
    return (first >> 16 | 1) * factor << 16 | (factor * first + second) % 65536;
}
PLUGIN_EXPORT(unsigned(unsigned, unsigned), chain);

__device__ unsigned char add_bytes(const unsigned char &a, const unsigned char &b) {
    return (unsigned char)(a + b);
}
PLUGIN_EXPORT(unsigned char(const unsigned char &, const unsigned char &), add_bytes);

__device__ float add(float a, float b) {
    return a + b;
}
PLUGIN_EXPORT(float(float, float), add);
