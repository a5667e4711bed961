// What device code pays for addresses that never move, against the same source under plain nvcc.
#include "baselines/kernels.hpp"
#include "harness/rig.hpp"

namespace {

constexpr unsigned count = 1 << 21, threads = 256;

void build_scenes(const Rig &rig) {
    const plugin_launch_config one = rig.shape(1, 1);
    plugin_launch(rig.kernel("build_scene"), &one, nullptr, OrThrow());
    check(cudaLaunchKernel(build_scene_symbol, 1, 1, nullptr, 0, rig.stream()));
    plugin_wait(rig.runtime(), rig.stream(), OrThrow());
}

void measure(const Rig &rig, const char *name, const void *baseline, const std::string &figure) {
    const DeviceArray<float> input(count), output(count), expected(count);
    fill_random(input.get(), count, g_random_int(), rig.stream());
    void *in = input.get(), *ours = output.get(), *theirs = expected.get();
    plugin_kernel *kernel = rig.kernel(name);
    const plugin_launch_config shape = rig.shape(count / threads, threads);
    const Work rewritten = [&] {
        void *arguments[] = {&in, &ours};
        plugin_launch(kernel, &shape, arguments, OrThrow());
    };
    const Work plain = [&] {
        void *arguments[] = {&in, &theirs};
        check(cudaLaunchKernel(baseline, count / threads, threads, arguments, 0, rig.stream()));
    };
    const auto times = time_on_device(rig.stream(), {rewritten, plain}, 21);
    plugin_wait(rig.runtime(), rig.stream(), OrThrow());
    require_close(output.read(), expected.read(), 1e-4);
    record_kernels(figure, times, kernel, baseline);
}

void run(const Settings &settings) {
    const Rig rig(settings);
    rig.load_dispatcher("scene.cu");
    if (skipped_without_gpu(settings, "addresses."))
        return;
    build_scenes(rig);
    rig.load({"gelu0"}); // the objects outlive the module that made them
    attempt("array", [&] { measure(rig, "weigh", weigh_symbol, "addresses.array"); });
    attempt("virtual calls", [&] { measure(rig, "trace", trace_symbol, "addresses.virtual"); });
}

Row row(const std::string &label, const std::string &figure, double ratio) {
    return {label, figure, "ms", {ratio}, figure + ".baseline", "nvcc -rdc=true"};
}

} // namespace

Group addresses_group() {
    return {"addresses",
            {{"all", run}},
            {
                row("A scene of virtual calls", "addresses.virtual", 1.10),
                row("Hot loop over a `__device__` array", "addresses.array", 1.02),
            }};
}
