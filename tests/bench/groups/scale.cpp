// Many plugins in one runtime: cold, cached, and one edit among them.
#include "baselines/nvrtc.hpp"

#include <filesystem>
#include <fstream>
#include <random>
#include <unistd.h>

namespace {

// The group's plugins, which are the same in each step of a run and new in the next run.
struct Crowd {
    std::string group, directory;
    std::vector<Gelu> gelus;

    Crowd(const Settings &settings, const std::string &group, size_t count)
        : group(group), directory(settings.scratch + '/' + group) {
        std::mt19937_64 generator(std::hash<std::string>{}(directory));
        std::uniform_real_distribution<double> offsets(-100, 100);
        for (size_t i = 0; i < count; i++)
            gelus.push_back({format("crowd%zu", i), offsets(generator)});
    }

    std::string path(size_t i) const { return directory + '/' + gelus[i].name + ".cu"; }
};

// Calls each of the first `count` plugins once.
void check_all(const Rig &rig, const Crowd &crowd, size_t count) {
    std::vector<plugin_slot> slots;
    for (size_t i = 0; i < count; i++)
        slots.push_back(rig.slot(crowd.gelus[i].name));
    if (plugin_runtime_device(rig.runtime()) != PLUGIN_DEVICE_GPU)
        return;
    const std::vector<float> x = random_numbers(count);
    const DeviceArray<plugin_slot> functions(slots);
    const DeviceArray<float> input(x), output(count);
    plugin_map_each(rig.runtime(), functions.get(), input.get(), output.get(), count, rig.stream(),
                    OrThrow());
    const std::vector<float> y = output.read();
    for (size_t i = 0; i < count; i++)
        require(crowd.gelus[i].gives(x[i], y[i]), crowd.gelus[i].name + " gave a wrong result");
}

// The milliseconds from one transaction of the first `count` files to a result.
double time_load(Rig &rig, const Crowd &crowd, size_t count, bool cached, Stages &stages) {
    const Stopwatch clock;
    plugin_transaction *change = plugin_transaction_new(rig.runtime());
    for (size_t i = 0; i < count; i++)
        plugin_transaction_load(change, crowd.path(i).c_str(), nullptr, nullptr, OrThrow());
    plugin_transaction_commit(change, OrThrow());
    rig.first_result(crowd.gelus[count - 1]);
    const double ms = clock.ms();
    stages.add(rig.runtime());
    require_cached(rig, "crowd", cached ? count : 0);
    check_all(rig, crowd, count);
    return ms;
}

struct Resident {
    double own_mb = 0, children_mb = 0;
};

Resident resident_memory() {
    Resident memory;
    for (const auto &process : std::filesystem::directory_iterator("/proc")) {
        if (!g_ascii_isdigit(process.path().filename().c_str()[0]))
            continue;
        std::ifstream status(process.path() / "status");
        long id = 0, parent = 0, kib = 0;
        for (std::string line; std::getline(status, line);) {
            sscanf(line.c_str(), "Pid: %ld", &id);
            sscanf(line.c_str(), "PPid: %ld", &parent);
            sscanf(line.c_str(), "VmRSS: %ld", &kib);
        }
        if (id == getpid())
            memory.own_mb = kib * 1024e-6;
        else if (parent == getpid())
            memory.children_mb += kib * 1024e-6;
    }
    require(memory.own_mb > 0, "/proc does not show this process's memory");
    return memory;
}

void run_bare(const Settings &settings, const Crowd &crowd) {
    record(crowd.group + ".bare", {time_bare_compiles(settings, crowd.gelus, usable_cores())},
           format("%u processes", usable_cores()));
}

void run_cold(const Settings &settings, const Crowd &crowd) {
    for (size_t i = 0; i < crowd.gelus.size(); i++)
        write_file(crowd.path(i), crowd.gelus[i].source());
    Rig rig(settings, 1);
    Stages stages;
    const double ms = time_load(rig, crowd, crowd.gelus.size(), false, stages);
    record(crowd.group + ".cold", {ms}, stages.medians());
}

void measure_edits(Rig &rig, const Crowd &crowd, int rounds) {
    Samples times;
    Stages stages;
    for (int round = 0; round < rounds; round++) {
        const Gelu gelu{crowd.gelus[0].name};
        write_file(crowd.path(0), gelu.source());
        const Stopwatch clock;
        plugin_load(rig.runtime(), crowd.path(0).c_str(), nullptr, OrThrow());
        rig.first_result(gelu);
        times.push_back(clock.ms());
        stages.add(rig.runtime());
    }
    record(crowd.group + ".edit", times, stages.medians());
    record(crowd.group + ".edit.compile", stages.compile);
}

// Memory is measured around the process's first load, which finds no freed memory to use again.
void run_cached(const Settings &settings, const Crowd &crowd, int rounds) {
    const size_t count = crowd.gelus.size();
    Samples all, tenth;
    Stages all_stages, tenth_stages;
    std::optional<Rig> rig(std::in_place, settings, 1);
    const Resident before = resident_memory();
    all.push_back(time_load(*rig, crowd, count, true, all_stages));
    const Resident after = resident_memory();
    const double own = after.own_mb - before.own_mb;
    const double workers = std::max(0.0, after.children_mb - before.children_mb);
    record(crowd.group + ".memory", {own + workers},
           format("the process %.0f, its workers %.0f MB", own, workers));

    for (int round = 1; round < rounds; round++) {
        tenth.push_back(time_load(rig.emplace(settings, 1), crowd, count / 10, true, tenth_stages));
        all.push_back(time_load(rig.emplace(settings, 1), crowd, count, true, all_stages));
    }
    record(crowd.group + ".cached", all, all_stages.medians());
    if (!tenth.empty())
        record(crowd.group + ".tenth", tenth, "baseline: " + tenth_stages.medians());
    measure_edits(*rig, crowd, rounds);
}

std::string with_comma(size_t count) {
    return count < 1000 ? format("%zu", count) : format("%zu,%03zu", count / 1000, count % 1000);
}

} // namespace

Group scale_group(const Settings &settings) {
    const Crowd crowd(settings, "scale", settings.gpu ? 1000 : 50);
    const std::string many = with_comma(crowd.gelus.size()) + " plugins";
    return {"scale",
            {{"bare", [=](const Settings &s) { run_bare(s, crowd); }},
             {"cold", [=](const Settings &s) { run_cold(s, crowd); }, 40},
             {"cached", [=](const Settings &s) { run_cached(s, crowd, 3); }}},
            {
                {many + ", cold", "scale.cold", "ms", {1.25}, "scale.bare", "bare NVRTC"},
                {many + ", cached", "scale.cached", "ms", {0, 400}},
                {many + ", cached",
                 "scale.cached",
                 "ms",
                 {15},
                 "scale.tenth",
                 format("%zu plugins", crowd.gelus.size() / 10)},
                {many + ", cached: more host memory", "scale.memory", "MB", {0, 200}},
                {"One edit among " + many,
                 "scale.edit",
                 "ms",
                 {1, 150},
                 "scale.edit.compile",
                 "its compile"},
            }};
}

Group large_group(const Settings &settings) {
    const Crowd crowd(settings, "large", settings.gpu ? 4000 : 200);
    const std::string many = with_comma(crowd.gelus.size()) + " plugins";
    return {
        "large",
        {{"cold", [=](const Settings &s) { run_cold(s, crowd); }, 120},
         {"cached", [=](const Settings &s) { run_cached(s, crowd, 1); }, 60}},
        {
            {many + ", cold", "large.cold", "ms"},
            {many + ", cached", "large.cached", "ms"},
            {many + ", cached: more host memory", "large.memory", "MB"},
            {"One edit among " + many, "large.edit", "ms", {}, "large.edit.compile", "its compile"},
        }};
}
