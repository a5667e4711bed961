// A shared library with device code of its own.
#include <gpuplug/cudart.h>

#include <string>

static __global__ void apply(float (*f)(float), float *out) {
    *out = f(1);
}

extern "C" plugin_runtime *library_runtime() {
    return gpuplug::program_runtime();
}

extern "C" float library_scale(int factor) {
    const std::string source =
        "__device__ float scale(float x) { return x * " + std::to_string(factor) + "; }";
    gpuplug::checked(plugin_load_source, library_runtime(), "scale", source.c_str(), nullptr);
    float *out = nullptr, result = 0;
    cudaMalloc(&out, sizeof *out);
    apply<<<1, 1>>>(gpuplug::pointer<float(float)>(library_runtime(), "scale"), out);
    cudaMemcpy(&result, out, sizeof result, cudaMemcpyDeviceToHost);
    return result;
}
