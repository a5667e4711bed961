// From saving a watched file to the first launch that runs it.
#include "harness/rig.hpp"

#include <filesystem>

namespace {

void measure(const Settings &settings, Rig &rig, const std::string &figure, bool by_rename) {
    const std::string path = settings.scratch + "/watched/saved0.cu";
    const std::string draft = settings.scratch + "/draft";
    const plugin_slot slot = rig.slot("saved0");
    Samples times;
    Stages stages;
    for (int round = 0; round < 7; round++) {
        const Gelu gelu{"saved0"};
        const uint64_t generation = rig.report()->generation;
        const auto committed = [&] { return rig.report()->generation > generation; };

        const Stopwatch clock;
        write_file(by_rename ? draft : path, gelu.source());
        if (by_rename)
            std::filesystem::rename(draft, path);
        while (!(settings.gpu ? rig.serves(slot, gelu) : committed())) {
            require(clock.ms() < 5000, "the saved file did not go live in five seconds");
            g_usleep(200);
        }
        times.push_back(clock.ms());

        g_usleep(20'000); // the watcher finishes its report and goes back to sleep
        stages.add(rig.runtime());
    }
    record(figure, times, stages.medians());
    record(figure + ".compile", stages.compile);
}

void run(const Settings &settings) {
    const std::string directory = settings.scratch + "/watched";
    for (int i = 0; i < 10; i++) {
        const Gelu gelu{format("saved%d", i)};
        write_file(directory + '/' + gelu.name + ".cu", gelu.source());
    }
    Rig rig(settings, 0);
    plugin_watch(rig.runtime(), directory.c_str(), nullptr, OrThrow());
    attempt("by rename", [&] { measure(settings, rig, "watch.rename", true); });
    attempt("in place", [&] { measure(settings, rig, "watch.in_place", false); });
}

} // namespace

Group watch_group() {
    return {"watch",
            {{"all", run}},
            {
                {"Save by rename to next launch",
                 "watch.rename",
                 "ms",
                 {1, 50},
                 "watch.rename.compile",
                 "its compile"},
                {"Save in place to next launch",
                 "watch.in_place",
                 "ms",
                 {1, 50},
                 "watch.in_place.compile",
                 "its compile"},
            }};
}
