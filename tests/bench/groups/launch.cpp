// What the host pays for a launch and for a rebind.
#include "baselines/kernels.hpp"
#include "harness/rig.hpp"

#include <algorithm>
#include <future>

namespace {

constexpr int rounds = 101;

// The driver calls that a launch through the library may add to the launch itself.
std::string measure_parts(const Rig &rig) {
    const auto event_record = DRIVER_FUNCTION(cuEventRecord);
    const auto is_capturing = DRIVER_FUNCTION(cuStreamIsCapturing);
    const auto get_id = DRIVER_FUNCTION(cuStreamGetId);
    cudaEvent_t event;
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    CUstreamCaptureStatus capture;
    unsigned long long id;
    const auto times = time_on_host(rig.stream(),
                                    {[&] { check(event_record(event, rig.stream())); },
                                     [&] { check(is_capturing(rig.stream(), &capture)); },
                                     [&] { check(get_id(rig.stream(), &id)); }},
                                    rounds);
    check(cudaEventDestroy(event));
    return format("bare cuEventRecord %.3f, cuStreamIsCapturing %.3f, cuStreamGetId %.3f us",
                  median(times[0]), median(times[1]), median(times[2]));
}

// Launches of device/count.cu, which the device counts too.
class Launches {
  public:
    explicit Launches(const Rig &rig)
        : rig(rig), kernel(rig.kernel("count_launch")), shape(rig.shape(1, 32)) {
        check(cudaGetFuncBySymbol(&function, count_launch_symbol));
    }

    void through_library() {
        plugin_launch(kernel, &shape, arguments, OrThrow());
        made++;
    }

    void bare() {
        check(launch(function, 1, 1, 1, 32, 1, 1, 0, rig.stream(), arguments, nullptr));
        made++;
    }

    void check_count() const {
        const unsigned ran = counter.read()[0];
        require(ran == made, format("%u of %u launches ran", ran, made));
    }

  private:
    const Rig &rig;
    plugin_kernel *kernel;
    plugin_launch_config shape;
    decltype(&cuLaunchKernel) launch = DRIVER_FUNCTION(cuLaunchKernel);
    CUfunction function = nullptr;
    DeviceArray<unsigned> counter{std::vector{0u}};
    unsigned *address = counter.get();
    void *arguments[1] = {&address};
    unsigned made = 0;
};

void measure_launch(const Rig &rig) {
    Launches launches(rig);
    const auto times = time_on_host(
        rig.stream(), {[&] { launches.through_library(); }, [&] { launches.bare(); }}, rounds);
    launches.check_count();
    std::string parts;
    attempt("parts of a launch", [&] { parts = measure_parts(rig); });
    record("launch.call", times[0]);
    record("launch.call.bare", times[1], parts);
}

void measure_launch_beside_loads(const Rig &rig) {
    Launches launches(rig);
    launches.through_library();
    Stages stages;
    auto loading = std::async(std::launch::async, [&] {
        for (int i = 0; i < 5; i++) {
            rig.load({"gelu0"});
            stages.add(rig.runtime());
        }
    });
    double longest = 0;
    do {
        const Stopwatch clock;
        launches.through_library();
        longest = std::max(longest, clock.ms());
        plugin_wait(rig.runtime(), rig.stream(), OrThrow());
    } while (loading.wait_for(std::chrono::seconds(0)) != std::future_status::ready);
    loading.get();
    launches.check_count();
    record("launch.longest", {longest}, stages.medians());
    record("launch.longest.compile", stages.compile);
}

void measure_rebind(Rig &rig) {
    const Gelu gelus[] = {{"gelu1", 1}, {"gelu2", 2}, {"gelu3", 3}};
    plugin_slot named = 0;
    plugin_declare_slot(rig.runtime(), "rebound", "gelu0", &named, OrThrow());
    const plugin_slot targets[] = {rig.slot("gelu1"), rig.slot("gelu2"), rig.slot("gelu3")};
    unsigned binds = 0, writes = 0;
    const Work bind = [&] {
        plugin_bind(rig.runtime(), named, targets[++binds % 3], rig.stream(), OrThrow());
    };
    const auto write_value = DRIVER_FUNCTION(cuStreamWriteValue64);
    const DeviceArray<uint64_t> word(1);
    const Work write = [&] {
        check(write_value(rig.stream(), CUdeviceptr(word.get()), ++writes, 0));
    };
    const auto and_wait = [&](const Work &work) -> Work {
        return [&] {
            work();
            check(cudaStreamSynchronize(rig.stream()));
        };
    };
    const auto queued = time_on_host(rig.stream(), {bind, write}, rounds);
    const auto waited = time_on_host(rig.stream(), {and_wait(bind), and_wait(write)}, 21);
    require(rig.serves(named, gelus[binds % 3]), "the last rebind was lost");
    require(word.read()[0] == writes, "the last bare write was lost");
    record("launch.rebind", queued[0]);
    record("launch.rebind.bare", queued[1]);
    record("launch.rebind_wait", waited[0]);
    record("launch.rebind_wait.bare", waited[1]);
}

void run(const Settings &settings) {
    Rig rig(settings);
    rig.load_dispatcher("count.cu");
    if (skipped_without_gpu(settings, "launch."))
        return;
    attempt("launch", [&] { measure_launch(rig); });
    attempt("rebind", [&] { measure_rebind(rig); });
    attempt("launch beside loads", [&] { measure_launch_beside_loads(rig); });
}

} // namespace

Group launch_group() {
    const char *write = "cuStreamWriteValue64";
    return {"launch",
            {{"all", run}},
            {
                {"Launch", "launch.call", "us", {1, 0.25}, "launch.call.bare", "cuLaunchKernel"},
                {"Longest launch while another thread loads",
                 "launch.longest",
                 "ms",
                 {0.5},
                 "launch.longest.compile",
                 "one compile"},
                {"Rebind", "launch.rebind", "us", {1.2}, "launch.rebind.bare", write},
                {"Rebind and wait",
                 "launch.rebind_wait",
                 "us",
                 {1.2},
                 "launch.rebind_wait.bare",
                 write},
            }};
}
