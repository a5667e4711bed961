// The step of the group "automatic" that is linked with gpuplug-cudart.
#include "baselines/kernels.hpp"
#include "harness/rig.hpp"
#include "kernels.hpp"
#include "paths.h"

#include <gpuplug/cudart.h>

#include <algorithm>
#include <atomic>

namespace {

constexpr unsigned count = 1 << 21, threads = 256;

std::atomic<int> specialised;

void count_specialised(const plugin_event *event, void *) {
    specialised += event->kind == PLUGIN_EVENT_INLINED;
}

void load(const char *name, const std::string &source, const char *interface = nullptr) {
    plugin_load_options options{};
    options.size = sizeof options;
    options.interface = interface;
    plugin_load_source(gpuplug::program_runtime(), name, source.c_str(), &options, OrThrow());
}

void bind_slot(const char *slot, const char *target) {
    plugin_declare_slot(gpuplug::program_runtime(), slot, target, nullptr, OrThrow());
}

std::string multiply_add(double offset) {
    return format("__device__ float step(float x) { return x * 0.9999f + %.9gf; }", offset);
}

// Runs `work` once, and waits for the kernels that it has launched to be specialised.
void specialise(const Work &work, const std::string &name) {
    work();
    plugin_wait_inlined(gpuplug::program_runtime(), OrThrow());
    plugin_slot_list *list = nullptr;
    plugin_list(gpuplug::program_runtime(), nullptr, &list, OrThrow());
    const std::unique_ptr<plugin_slot_list, void (*)(plugin_slot_list *)> owner(
        list, plugin_slot_list_free);
    for (size_t i = 0; i < list->count; i++) {
        const plugin_slot_info &slot = *list->slots[i];
        require(slot.name != name || (slot.form == PLUGIN_FORM_INLINED && !slot.reason),
                name + " was not inlined: " + (slot.reason ? slot.reason : "no reason was given"));
    }
}

class Loops {
  public:
    explicit Loops(cudaStream_t stream) : stream(stream) {
        fill_random(input.get(), count, g_random_int(), stream);
    }

    Work ours(decltype(launch_passes) *launch, int steps) const {
        return [=] { launch(stream, count / threads, threads, input.get(), output.get(), steps); };
    }

    Work baseline(const void *kernel, int steps) const {
        return [=]() mutable {
            void *in = input.get(), *out = expected.get(), *arguments[] = {&in, &out, &steps};
            check(cudaLaunchKernel(kernel, count / threads, threads, arguments, 0, stream));
        };
    }

    void compare(const std::string &figure, const std::vector<Samples> &times,
                 double tolerance) const {
        require_close(output.read(), expected.read(), tolerance);
        record(figure, times[0]);
        record(figure + ".baseline", times[1]);
    }

    const cudaStream_t stream;

  private:
    const DeviceArray<float> input{count}, output{count}, expected{count};
};

void measure_passes(const Loops &loops) {
    load("step", multiply_add(0.001));
    bind_slot("pass", "step");
    const std::vector<Work> both = {loops.ours(launch_passes, 8192),
                                    loops.baseline(passes_symbol, 8192)};
    specialise(both[0], "pass");
    loops.compare("automatic.passes", time_on_device(loops.stream, both, 21), 1e-6);

    // The launch that is timed is the first after each commit.
    std::vector<Samples> times(2);
    cudaEvent_t start = nullptr, end = nullptr;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&end));
    for (int commit = 0; commit < 10; commit++) {
        load("unrelated", Gelu{"unrelated"}.source());
        for (int side = 0; side < 2; side++) {
            both[1](); // keeps the GPU busy while the host launches
            check(cudaEventRecord(start, loops.stream));
            both[side]();
            check(cudaEventRecord(end, loops.stream));
            check(cudaEventSynchronize(end));
            float ms = 0;
            check(cudaEventElapsedTime(&ms, start, end));
            times[side].push_back(ms);
        }
    }
    for (Samples &side : times)
        side = {percentile(side, 1)};
    loops.compare("automatic.commits", times, 1e-6);
}

// The program launches and waits in a loop, as a simulation does.
void measure_edits(const Loops &loops) {
    const Work launch = loops.ours(launch_passes, 8192);
    Samples times;
    for (int edit = 0; edit < 7; edit++) {
        const int before = specialised;
        const Stopwatch clock;
        load("step", multiply_add(g_random_double_range(0.001, 0.002)));
        while (specialised == before) {
            require(clock.ms() < 5000, "an edit was not inlined");
            launch();
            check(cudaStreamSynchronize(loops.stream));
        }
        times.push_back(clock.ms());
    }
    record("automatic.edit", times);
}

void measure_cells(const Loops &loops) {
    plugin_interface_options interface {};
    interface.size = sizeof interface;
    interface.header = BENCH_NEURONS "/neuron.h";
    plugin_declare_interface(gpuplug::program_runtime(), "neuron_model", &interface, OrThrow());
    const plugin_pair functions[] = {{"regular", "neuron_model"}, {}};
    const char *const include_paths[] = {BENCH_NEURONS, nullptr};
    plugin_load_options options{};
    options.size = sizeof options;
    options.functions = functions;
    options.include_paths = include_paths;
    plugin_load(gpuplug::program_runtime(), BENCH_SOURCE "/device/models.cu", &options, OrThrow());
    bind_slot("cell_model", "regular");
    const std::vector<Work> both = {loops.ours(launch_cells, 1000),
                                    loops.baseline(cells_symbol, 1000)};
    specialise(both[0], "cell_model");
    loops.compare("automatic.cells", time_on_device(loops.stream, both, 21), 0.005);
}

void measure_sort(cudaStream_t stream) {
    constexpr size_t keys = 1 << 24;
    load("smaller", "__device__ bool smaller(float a, float b) { return fabsf(a) < fabsf(b); }",
         "bool(float, float)");
    bind_slot("before", "smaller");
    const DeviceArray<float> input(keys), found(keys), expected(keys);
    const DeviceArray<char> scratch(2 * keys * sizeof(float));
    fill_random(input.get(), keys, g_random_int(), stream);
    const auto sorting = [&](decltype(sort_by_slot) *sort, float *to) -> Work {
        return [&, sort, to] {
            check(
                cudaMemcpyAsync(to, input.get(), keys * sizeof(float), cudaMemcpyDefault, stream));
            sort(stream, to, keys, scratch.get());
        };
    };
    const std::vector<Work> both = {sorting(sort_by_slot, found.get()),
                                    sorting(sort_compiled_in, expected.get())};
    specialise(both[0], "before");
    const auto times = time_on_device(stream, both, 21);
    require(found.read() == expected.read(), "the order differs from the baseline's");
    record("automatic.sort", times[0]);
    record("automatic.sort.baseline", times[1]);
}

} // namespace

int main() {
    attempt("stopped", [&] {
        plugin_runtime_options options{};
        options.size = sizeof options;
        options.on_event = count_specialised;
        plugin_runtime *runtime = nullptr;
        plugin_program_runtime(&options, &runtime, OrThrow());
        cudaStream_t stream = nullptr;
        check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        const Loops loops(stream);
        attempt("passes", [&] { measure_passes(loops); });
        attempt("edits", [&] { measure_edits(loops); });
        attempt("cells", [&] { measure_cells(loops); });
        attempt("sort", [&] { measure_sort(stream); });
    });
    return 0;
}
