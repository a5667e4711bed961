// What an #include costs.
#include "baselines/nvrtc.hpp"

namespace {

const char *const light_headers[] = {"math.h", "cmath", "stdint.h"};

void run_light(const Settings &settings) {
    Rig rig(settings, 9);
    const auto compile_ms = [&](const char *header) {
        Gelu gelu{"edited"};
        gelu.header = header;
        rig.load(gelu);
        rig.first_result(gelu);
        return rig.report()->compile_ms;
    };
    compile_ms("");

    Samples none, with[std::size(light_headers)];
    for (int round = 0; round < 7; round++) {
        none.push_back(compile_ms(""));
        for (size_t i = 0; i < std::size(with); i++)
            with[i].push_back(compile_ms(light_headers[i]));
    }
    record("headers.none", none);
    for (size_t i = 0; i < std::size(with); i++)
        record(format("headers.%s", light_headers[i]), with[i]);
}

// Each compile of this header from nothing takes seconds, so the repeats are bounded by time.
void run_heavy(const Settings &settings) {
    const auto fresh = [] {
        Gelu gelu{"edited"};
        gelu.header = "cuda/std/cmath";
        return gelu;
    };
    Rig rig(settings, 9);
    const auto load_ms = [&] {
        const Gelu gelu = fresh();
        const Stopwatch clock;
        rig.load(gelu);
        rig.first_result(gelu);
        return clock.ms();
    };
    const double first_ms = load_ms();

    Samples edits, bare;
    Stages stages;
    for (const Stopwatch clock; edits.size() < 3 || (edits.size() < 7 && clock.ms() < 1000);) {
        edits.push_back(load_ms());
        stages.add(rig.runtime());
    }
    record("headers.libcudacxx", edits,
           stages.medians() +
               format("; first load %.0f ms, first edit %.0f ms", first_ms, edits[0]));

    time_bare_compile(settings, {"warm_up"});
    for (const Stopwatch clock; bare.size() < 3 && clock.ms() < 1500;)
        bare.push_back(time_bare_compile(settings, fresh()));
    record("headers.libcudacxx.bare", bare);
}

// The plugin calls a function in a header of its own, which includes cuRAND's.
void run_own(const Settings &settings) {
    Rig rig(settings, 9);
    const std::string header = settings.scratch + "/draw.h";
    require(g_file_set_contents(header.c_str(),
                                "#pragma once\n#include <curand_kernel.h>\n"
                                "__device__ inline float draw(float x) {\n"
                                "    curandStatePhilox4_32_10_t state;\n"
                                "    curand_init(x, 0, 0, &state);\n"
                                "    return curand_uniform(&state);\n}\n",
                                -1, nullptr),
            "cannot write " + header);
    Samples first, edits;
    for (int round = 0; round <= 5; round++) {
        const Gelu gelu{"edited"};
        const std::string source = "#include \"" + header + "\"\n" + gelu.source() +
                                   "__device__ float noisy(float x) { return draw(x); }\n"
                                   "PLUGIN_EXPORT(float(float), edited);\n"
                                   "PLUGIN_EXPORT(float(float), noisy);\n";
        plugin_load_source(rig.runtime(), "edited", source.c_str(), nullptr, OrThrow());
        rig.first_result(gelu);
        (round ? edits : first).push_back(rig.report()->compile_ms);
    }
    record("headers.own", edits, format("first edit %.0f ms", edits[0]));
    record("headers.own.first", first);
}

void run_nvcc(const Settings &settings) {
    Rig rig(settings, 9);
    plugin_load_options options{};
    options.size = sizeof options;
    options.compiler = "nvcc";
    Samples times;
    for (int round = 0; round < 3; round++) {
        const Gelu gelu{"edited"};
        plugin_load_source(rig.runtime(), "edited", gelu.source().c_str(), &options, OrThrow());
        rig.first_result(gelu);
        times.push_back(rig.report()->compile_ms);
    }
    record("headers.nvcc", times);
}

} // namespace

Group headers_group() {
    Group group{"headers",
                {{"light", run_light}, {"heavy", run_heavy}, {"own", run_own}, {"nvcc", run_nvcc}},
                {}};
    for (const char *header : light_headers)
        group.rows.push_back({format("Compile with `<%s>`", header),
                              format("headers.%s", header),
                              "ms",
                              {1.2},
                              "headers.none",
                              "no header"});
    group.rows.push_back({"Edit to first result, with `<cuda/std/cmath>`",
                          "headers.libcudacxx",
                          "ms",
                          {0.15},
                          "headers.libcudacxx.bare",
                          "bare NVRTC"});
    group.rows.push_back({"Edit, with cuRAND in a header of its own",
                          "headers.own",
                          "ms",
                          {0.2},
                          "headers.own.first",
                          "its first compile"});
    group.rows.push_back(
        {"Compile with `nvcc`", "headers.nvcc", "ms", {}, "headers.none", "NVRTC"});
    return group;
}
