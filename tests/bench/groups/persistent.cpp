// How long a persistent kernel stands still for a swap of its code.
#include "device/lane.h"
#include "harness/rig.hpp"

#include <algorithm>

namespace {

constexpr unsigned blocks = 8, swaps = 300;

// device/persistent.cu, running one function.
class Server {
  public:
    Server(const Rig &rig, plugin_slot task) {
        void *mapped = nullptr;
        check(cudaHostAlloc(&mapped, blocks * sizeof(Lane), cudaHostAllocMapped));
        memory.reset(mapped);
        std::fill_n(static_cast<Lane *>(mapped), blocks, Lane{0, 0, 1e9f});
        const plugin_launch_config shape = rig.shape(blocks, 128);
        void *arguments[] = {&mapped, &task, &x};
        plugin_persistent_launch(rig.kernel("serve"), &shape, arguments, &running, OrThrow());
    }

    ~Server() { plugin_persistent_stop(running, nullptr); }

    static float result_of(const volatile Lane &lane) {
        float result;
        __atomic_load(&lane.result, &result, __ATOMIC_ACQUIRE);
        return result;
    }

    // Waits until every block has given a result of this version. Returns the longest time, in
    // milliseconds, that one has stood still since the previous call.
    double await(const Gelu &version) {
        const volatile Lane *lanes = static_cast<Lane *>(memory.get());
        const Stopwatch clock;
        unsigned long long longest = 0;
        for (unsigned i = 0; i < blocks; i++) {
            while (!version.gives(x, result_of(lanes[i])))
                require(clock.ms() < 2000, "the kernel did not resume with the new code");

            const unsigned long long paused_ns = lanes[i].paused_ns;
            longest = std::max(longest, paused_ns - counted_ns[i]);
            counted_ns[i] = paused_ns;
        }
        return longest / 1e6;
    }

  private:
    float x = random_numbers(1)[0];
    std::unique_ptr<void, cudaError_t (*)(void *)> memory{nullptr, cudaFreeHost};
    plugin_persistent *running = nullptr;
    unsigned long long counted_ns[blocks] = {};
};

void record_p99(const std::string &figure, const Samples &pauses, const std::string &more = "") {
    record(figure, {percentile(pauses, 0.99)},
           format("median %.3f, longest %.3f ms%s", median(pauses), percentile(pauses, 1),
                  more.c_str()));
}

// A rollback is a whole swap with no compile, which leaves time for enough of them.
void run(const Settings &settings) {
    const Rig rig(settings);
    rig.load_dispatcher("persistent.cu");
    const Gelu versions[] = {{"gelu0", g_random_double_range(1, 100)}, {"gelu0", 0}};
    rig.load(versions[0]);
    if (skipped_without_gpu(settings, "persistent."))
        return;

    Server server(rig, rig.slot("gelu0"));
    server.await(versions[0]);
    Samples on_device, reported;
    Stages stages;
    for (unsigned swap = 1; swap <= swaps; swap++) {
        plugin_rollback(rig.runtime(), "gelu0", OrThrow());
        on_device.push_back(server.await(versions[swap % 2]));
        reported.push_back(rig.report()->pause_ms);
        stages.add(rig.runtime());
    }
    record_p99("persistent.pause", on_device, "; " + stages.medians());
    record_p99("persistent.reported", reported);
}

} // namespace

Group persistent_group() {
    return {"persistent",
            {{"all", run}},
            {
                {"Pause of a persistent kernel at p99, on the device",
                 "persistent.pause",
                 "ms",
                 {0, 1}},
                {"The same by `plugin_report.pause_ms`", "persistent.reported", "ms"},
            }};
}
