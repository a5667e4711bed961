// program.cu
#include <cstdio>
#include <gpuplug/cudart.h> // new

__managed__ float y[3];

__global__ void apply(float (*f)(float)) {
    y[threadIdx.x] = f(threadIdx.x - 1.0f);
}

int main() {
    plugin_runtime *runtime = gpuplug::program_runtime();                // new
    gpuplug::watch(runtime, "plugins");                                  // new
    float (*f)(float) = gpuplug::pointer<float(float)>(runtime, "gelu"); // new
    do {
        apply<<<1, 3>>>(f); // calls plugins/gelu.cu as it was last saved
        if (cudaDeviceSynchronize() != cudaSuccess)
            return 1;
        std::printf("%.3f %.3f %.3f\n", y[0], y[1], y[2]);
        std::fflush(stdout);
    } while (std::getchar() != EOF); // again for each Enter
}
