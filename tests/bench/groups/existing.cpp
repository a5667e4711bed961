// What an ordinary CUDA program pays for being linked with gpuplug-cudart, and what automatic
// inlining gives it. The steps run the programs in existing/ and automatic/.
#include "harness/rig.hpp"

#include <filesystem>
#include <unistd.h>

namespace {

// The path of one of the programs, which will use the run's own cache.
std::string prepare_program(const Settings &settings, const std::string &name) {
    const std::string path = std::filesystem::read_symlink("/proc/self/exe").parent_path() / name;
    require(std::filesystem::exists(path), path + " has not been built; use ./run bench");
    g_setenv("GPUPLUG_CACHE_DIR", (settings.scratch + "/cache").c_str(), true);
    return path;
}

void run_program_of(const std::string &group, const Settings &settings) {
    if (skipped_without_gpu(settings, group + '.'))
        return;
    const std::string path = prepare_program(settings, group + "-running");
    execl(path.c_str(), path.c_str(), settings.architecture.c_str(), nullptr);
    require(false, "cannot run " + path + ": " + g_strerror(errno));
}

struct Start {
    double to_main, from_context;
    bool cached;
};

Start time_start(std::string path) {
    char *argv[] = {path.data(), nullptr};
    g_autofree char *output = nullptr;
    int status = -1, cached = 0;
    double entered = 0, ready = 0, done = 0;
    const double spawned = g_get_monotonic_time() / 1000.0;
    g_spawn_sync(nullptr, argv, nullptr, G_SPAWN_LEAVE_DESCRIPTORS_OPEN, nullptr, nullptr, &output,
                 nullptr, &status, nullptr);
    require(status == 0 && sscanf(output, "%lf %lf %lf %d", &entered, &ready, &done, &cached) == 4,
            path + " failed");
    return {entered - spawned, done - ready, cached != 0};
}

// CUDA's creation of the context is left out: it is the same work on both sides, and varies by more
// than the target allows.
void measure_start(const Settings &settings) {
    if (!settings.gpu)
        return;
    const std::string paths[] = {prepare_program(settings, "existing-start"),
                                 prepare_program(settings, "existing-start-plain")};
    check(cudaFree(nullptr)); // a GPU that is in use gives the next context sooner
    time_start(paths[0]);
    Samples totals[2], to_main[2];
    for (int turn = 0; turn < 2 * 5; turn++) {
        const Start start = time_start(paths[turn % 2]);
        require(start.cached, "the cache was not warm");
        totals[turn % 2].push_back(start.to_main + start.from_context);
        to_main[turn % 2].push_back(start.to_main);
    }
    record("existing.start", totals[0], format("%.1f ms before main()", median(to_main[0])));
    record("existing.start.baseline", totals[1], format("baseline: %.1f", median(to_main[1])));
}

Row row(const char *label, const std::string &figure, const char *unit, Target target,
        const char *baseline = "without the library") {
    return {label, figure, unit, target, figure + ".baseline", baseline};
}

} // namespace

Group existing_group() {
    const auto running = [](const Settings &settings) { run_program_of("existing", settings); };
    return {
        "existing",
        {{"running", running}, {"start", measure_start}},
        {
            row("`<<<>>>`, calling a plugin", "existing.launch_plugin", "us", {1, 0.25}),
            row("`<<<>>>`, calling no plugin", "existing.launch_plain", "us", {1, 0.25}),
            row("A program's kernel that calls no plugin", "existing.kernel", "ms", {1.02}),
            row("A program's start with a warm cache", "existing.start", "ms", {1, 50}),
            row("An edit beside 500 other kernels", "existing.edit", "ms", {1, 30}, "bare NVRTC"),
        }};
}

Group automatic_group() {
    const auto running = [](const Settings &settings) { run_program_of("automatic", settings); };
    return {"automatic",
            {{"running", running, 60}},
            {
                row("Hot loop, unmarked slot: one multiply-add", "automatic.passes", "ms", {1.03},
                    "inlined"),
                row("Hot loop, unmarked slot: a neuron step", "automatic.cells", "ms", {1.03},
                    "inlined"),
                row("The slowest first launch after ten unrelated commits", "automatic.commits",
                    "ms", {1.1}, "inlined"),
                {"From an edit until the loop is inlined again", "automatic.edit", "ms", {0, 300}},
                row("`thrust::sort` of 2^24 floats through a slot", "automatic.sort", "ms", {1.05},
                    "compiled in"),
            }};
}
