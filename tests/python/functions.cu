// The functions that the tests apply to each library's arrays.
#include <cuda/std/complex>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

struct Best {
    float value;
    long index;
};

struct Range {
    Best low;
    long ends[2];
};

using Complex = cuda::std::complex<float>;

__device__ float twice(float x) {
    return 2 * x;
}
__device__ float add(float a, float b) {
    return a + b;
}
__device__ float last(float, float b) {
    return b;
}
__device__ float product(float a, float b) {
    return a * b;
}
__device__ long mix(long a, long b) {
    return a * 1000003 + b;
}
__device__ unsigned char wrap(unsigned char x) {
    return x + 200;
}
__device__ bool choose(bool flag, int x) {
    return flag && x > 0;
}
__device__ __half halve(__half x) {
    return __float2half(__half2float(x) / 2);
}
__device__ __nv_bfloat16 negate(__nv_bfloat16 x) {
    return __float2bfloat16(-__bfloat162float(x));
}
__device__ Complex turn(Complex z) {
    return {-z.imag(), z.real()};
}
__device__ int position(plugin_index i) {
    return int(i);
}
__device__ void accumulate(float x, float &total) {
    total += x;
}
__device__ float sum3(float3 v) {
    return v.x + v.y + v.z;
}
__device__ float look_up(const float *table, int i) {
    return table[i];
}
__device__ Best locate(float x, plugin_index i) {
    return {x, i};
}
__device__ Best better(Best a, Best b) {
    return b.value > a.value ? b : a;
}
__device__ Range range(int x) {
    return {{x * 0.5f, x}, {x - 1, x + 1}};
}

__device__ int divide(int a, int b, int &remainder) {
    remainder = a % b;
    return a / b;
}

PLUGIN_EXPORT(float(float), twice);
PLUGIN_EXPORT(float(float, float), add);
PLUGIN_EXPORT(float(float, float), last);
PLUGIN_EXPORT(float(float, float), product);
PLUGIN_EXPORT(long(long, long), mix);
PLUGIN_EXPORT(unsigned char(unsigned char), wrap);
PLUGIN_EXPORT(bool(bool, int), choose);
PLUGIN_EXPORT(__half(__half), halve);
PLUGIN_EXPORT(__nv_bfloat16(__nv_bfloat16), negate);
PLUGIN_EXPORT(Complex(Complex), turn);
PLUGIN_EXPORT(int(plugin_index), position);
PLUGIN_EXPORT(void(float, float &), accumulate);
PLUGIN_EXPORT(float(float3), sum3);
PLUGIN_EXPORT(float(const float *, int), look_up);
PLUGIN_EXPORT(Best(float, plugin_index), locate);
PLUGIN_EXPORT(Best(Best, Best), better);
PLUGIN_EXPORT(Range(int), range);
PLUGIN_EXPORT(int(int, int, int &), divide);
