// One callback for host and device: the same struct is called from kernels and from host code, also
// in managed memory, and both sides follow a reload.
#include <gpuplug/cudart.h>

#include "../example_cuda.hpp"

struct Filter {
    float (*on_host)(float);
    float (*on_device)(float);
    float input, output;

    __host__ __device__ float respond() const {
#ifdef __CUDA_ARCH__
        return on_device(input);
#else
        return on_host(input);
#endif
    }
};

__global__ void apply_copy(Filter filter, float *output) {
    *output = filter.respond();
}

__global__ void apply_in_place(Filter *filter) {
    filter->output = filter->respond();
}

static void call_everywhere(Filter filter, Filter *managed, float expected) {
    example::expect_value("on the host", filter.respond(), expected);

    const example::cuda_array<float> output(1);
    apply_copy<<<1, 1>>>(filter, output.data());
    example::expect_value("on the device", output.read()[0], expected);

    example::expect_value("on the host, from managed memory", managed->respond(), expected);

    apply_in_place<<<1, 1>>>(managed);
    example::cuda(cudaGetLastError());
    example::cuda(cudaDeviceSynchronize());
    example::expect_value("on the device, from managed memory", managed->output, expected);
}

static plugin_runtime *runtime;

// Runs the plugin's CPU twin.
static float response_on_host(float x) {
    return gpuplug::call(runtime, gpuplug::find<float(float)>(runtime, "response"), x);
}

static void call_and_reload() {
    const example::Workspace workspace("response.cu");
    runtime = gpuplug::program_runtime();
    gpuplug::load(runtime, "response.cu");
    const Filter filter{response_on_host, gpuplug::pointer<float(float)>(runtime, "response"), 3,
                        0};

    Filter *managed = nullptr;
    example::cuda(cudaMallocManaged(&managed, sizeof *managed));
    *managed = filter;
    call_everywhere(filter, managed, 10);

    std::puts("\nAfter an edit and a reload, with no change to the structs:");
    workspace.edit("response.cu", "+ 1", "+ 100");
    gpuplug::load(runtime, "response.cu");
    call_everywhere(filter, managed, 109);
    example::cuda(cudaFree(managed));
}

int main() {
    return example::run(call_and_reload);
}
