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

} // namespace

Group headers_group() {
    Group group{"headers", {{"light", run_light}, {"heavy", run_heavy}}, {}};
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
    return group;
}
