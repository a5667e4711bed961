// From a call of plugin_load_source() to a result on the host, for new source and for cached.
#include "baselines/nvrtc.hpp"

namespace {

constexpr int rounds = 11;

// The plugin is unloaded again, so that each load finds the same ten.
double time_load(Rig &rig, const Gelu &gelu, bool cached, Stages &stages) {
    const Stopwatch clock;
    rig.load(gelu);
    rig.first_result(gelu);
    const double ms = clock.ms();
    stages.add(rig.runtime());
    require_cached(rig, gelu.name.c_str(), cached);
    plugin_unload(rig.runtime(), gelu.name.c_str(), OrThrow());
    return ms;
}

void measure_new(const Settings &settings, const std::vector<Gelu> &gelus) {
    Rig rig(settings);
    Stages stages, ignored;
    time_load(rig, {"warm_up"}, false, ignored);
    time_bare_compile(settings, {"warm_up"});

    Samples ours, bare;
    for (const Gelu &gelu : gelus) {
        ours.push_back(time_load(rig, gelu, false, stages));
        bare.push_back(time_bare_compile(settings, gelu));
    }
    record("load.new", ours, stages.medians());
    record("load.bare", bare);
}

void measure_cached(const Settings &settings, const std::vector<Gelu> &gelus) {
    Rig rig(settings);
    Stages stages;
    Samples times;
    for (const Gelu &gelu : gelus)
        times.push_back(time_load(rig, gelu, true, stages));
    record("load.cached", times, stages.medians());
}

void run(const Settings &settings) {
    std::vector<Gelu> gelus;
    for (int i = 0; i < rounds; i++)
        gelus.push_back({format("fresh%d", i)});
    attempt("new", [&] { measure_new(settings, gelus); });
    attempt("cached", [&] { measure_cached(settings, gelus); });
}

} // namespace

Group load_group() {
    const char *label = "New source to first result";
    return {"load",
            {{"all", run}},
            {
                {label, "load.new", "ms", {0.85}, "load.bare", "bare NVRTC"},
                {label, "load.new", "ms", {0.5}, "peers.cupy.first_result", "CuPy"},
                {label, "load.new", "ms", {0.5}, "peers.torch.first_result", "PyTorch"},
                {label, "load.new", "ms", {}, "peers.rawkernel.first_result", "CuPy's RawKernel"},
                {label, "load.new", "ms", {}, "peers.cudacore.first_result", "cuda.core"},
                {"Cached plugin to first result", "load.cached", "ms", {0, 3}},
            }};
}
