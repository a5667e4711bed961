// Launches and edits in kernels.cu, linked with gpuplug-cudart. It is a step of the group
// "existing", and takes the GPU's architecture as its argument.
#include "baselines/nvrtc.hpp"
#include "kernels.hpp"

#include <gpuplug/cudart.h>

// What nvcc makes of <<<>>>. The linker's __real_ names are the CUDA runtime's own functions.
extern "C" {
unsigned push_configuration(dim3, dim3, size_t, cudaStream_t) asm("__cudaPushCallConfiguration");
cudaError_t pop_configuration(dim3 *, dim3 *, size_t *, void *) asm("__cudaPopCallConfiguration");
decltype(cudaGetKernel) real_get_kernel asm("__real___cudaGetKernel");
decltype(cudaLaunchKernel) real_launch asm("__real___cudaLaunchKernel");
}

namespace {

// A kernel as the program would launch it without the library.
class BareKernel {
  public:
    explicit BareKernel(const void *symbol) { check(real_get_kernel(&handle, symbol)); }

    template <class... Arguments>
    void launch(cudaStream_t stream, dim3 grid, dim3 block, Arguments... values) const {
        void *arguments[] = {&values...};
        size_t shared = 0;
        push_configuration(grid, block, shared, stream);
        pop_configuration(&grid, &block, &shared, &stream);
        real_launch(handle, grid, block, arguments, shared, stream);
    }

  private:
    cudaKernel_t handle = nullptr;
};

Filter load_filter(const std::string &name, const std::string &source) {
    plugin_runtime *runtime = gpuplug::program_runtime();
    plugin_load_source(runtime, name.c_str(), source.c_str(), nullptr, OrThrow());
    return gpuplug::pointer<float(float)>(runtime, name.c_str());
}

void measure_launches(cudaStream_t stream) {
    constexpr int rounds = 201;
    const Filter twice = load_filter("twice", "__device__ float twice(float x) { return 2 * x; }");
    const BareKernel filtered(filtered_symbol), plain(plain_symbol);
    const DeviceArray<float> sums(std::vector<float>(4));
    float *sum = sums.get();
    const auto times =
        time_on_host(stream,
                     {[&] { launch_filtered(stream, twice, 1, sum); },
                      [&] { filtered.launch(stream, 1, 1, Filter(), 1.0f, sum + 1); },
                      [&] { launch_plain(stream, 1, sum + 2); },
                      [&] { plain.launch(stream, 1, 1, 1.0f, sum + 3); }},
                     rounds);
    check(cudaGetLastError());
    const float made = (rounds + 1) * calls_in_batch;
    require(sums.read() == std::vector{2 * made, made, made, made}, "not every launch ran");
    record("existing.launch_plugin", times[0]);
    record("existing.launch_plugin.baseline", times[1]);
    record("existing.launch_plain", times[2]);
    record("existing.launch_plain.baseline", times[3]);
}

void measure_kernel(cudaStream_t stream) {
    constexpr unsigned blocks = 8192, threads = 256;
    const DeviceArray<float> found(blocks * threads), expected(blocks * threads);
    const BareKernel weigh(weigh_symbol);
    const auto times =
        time_on_device(stream,
                       {[&] { launch_weigh(stream, blocks, threads, found.get()); },
                        [&] { weigh.launch(stream, blocks, threads, expected.get()); }},
                       51);
    require(found.read() == expected.read(), "the results differ from the baseline's");
    record("existing.kernel", times[0]);
    record("existing.kernel.baseline", times[1]);
}

// Each edit is called through the pointer to the first version. The first round only warms up.
void measure_edits(const Settings &settings, cudaStream_t stream) {
    const Filter filter = load_filter("edited", Gelu{"edited"}.source());
    Samples ours, bare;
    Stages stages;
    for (int round = 0; round <= 11; round++) {
        const Gelu gelu{"edited"};
        const DeviceArray<float> sum(std::vector{0.0f});
        const Stopwatch clock;
        load_filter(gelu.name, gelu.source());
        launch_filtered(stream, filter, 1, sum.get());
        const float found = sum.read()[0];
        const double ms = clock.ms(), bare_ms = time_bare_compile(settings, gelu);
        require(gelu.gives(1, found), "an edit gave a wrong result");
        if (round) {
            ours.push_back(ms);
            bare.push_back(bare_ms);
            stages.add(gpuplug::program_runtime());
        }
    }
    record("existing.edit", ours, stages.medians());
    record("existing.edit.baseline", bare);
}

} // namespace

int main(int argc, char **argv) {
    attempt("stopped", [&] {
        require(argc == 2, "it takes the GPU's architecture");
        const Settings settings{true, argv[1], ""};
        cudaStream_t stream = nullptr;
        check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        attempt("launches", [&] { measure_launches(stream); });
        attempt("kernel", [&] { measure_kernel(stream); });
        attempt("edits", [&] { measure_edits(settings, stream); });
    });
    return 0;
}
