#include <cuda/std/complex>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

__device__ __nv_bfloat16 scale(__half x, __half factor, bool negate) {
    const float product = __half2float(x) * __half2float(factor);
    return __float2bfloat16(negate ? -product : product);
}
PLUGIN_EXPORT(__nv_bfloat16(__half, __half, bool), scale);

__device__ __half2 swap(__half2 pair) {
    return __half2(pair.y, pair.x);
}
PLUGIN_EXPORT(__half2(__half2), swap);

using narrow = cuda::std::complex<float>;
using wide = cuda::std::complex<double>;

__device__ wide turn(narrow z, narrow by) {
    return {z.real() * by.real() - z.imag() * by.imag(),
            z.real() * by.imag() + z.imag() * by.real()};
}
PLUGIN_EXPORT(wide(narrow, narrow), turn);

enum class Step : signed char { back = -1, forward = 1 };

__device__ __int128 look_up(const int *const &table, Step step, short at, char16_t times) {
    return (__int128(table[at + int(step)]) << 64) * times + at;
}
PLUGIN_EXPORT(__int128(const int *const &, Step, short, char16_t), look_up);

struct Tagged {
    char tag;
};

struct Particle : Tagged {
    float3 place;
    double mass;
    short history[3];
    alignas(16) int flags;
};

__device__ Particle push(Particle p, float3 by) {
    p.place = {p.place.x + by.x, p.place.y + by.y, p.place.z + by.z};
    p.mass *= 2;
    p.history[2] = p.tag;
    p.flags++;
    return p;
}
PLUGIN_EXPORT(Particle(Particle, float3), push);

struct Colour {
    unsigned char red, green, blue;
};

__device__ Colour lighter(Colour a, Colour b) {
    return {a.red > b.red ? a.red : b.red, (unsigned char)(a.green + b.green), b.blue};
}
PLUGIN_EXPORT(Colour(Colour, Colour), lighter);

union Word {
    unsigned whole;
    unsigned char bytes[4];
};

__device__ unsigned char last_byte(Word word) {
    return word.bytes[3];
}
PLUGIN_EXPORT(unsigned char(Word), last_byte);
