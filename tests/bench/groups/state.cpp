// What variables cost: setting one beside running work, and reloading beside or writing a large
// one.
#include "harness/rig.hpp"

#include <algorithm>
#include <fstream>
#include <future>
#include <numeric>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

namespace {

constexpr double mebibyte = 1 << 20, gibibyte = 1 << 30;

// One request and its reply, as `gpuplug ctl set` makes them.
void set_through_socket(const std::string &path, int gain) {
    sockaddr_un address{};
    address.sun_family = AF_UNIX;
    g_strlcpy(address.sun_path, path.c_str(), sizeof address.sun_path);
    const std::string request =
        format(R"({"command":"set","name":"gain","value":%d})", gain) + '\n';
    const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const bool sent = connect(fd, reinterpret_cast<sockaddr *>(&address), sizeof address) == 0 &&
                      send(fd, request.data(), request.size(), MSG_NOSIGNAL) > 0;
    char last = 0;
    while (sent && last != '\n' && read(fd, &last, 1) == 1) {
    }
    close(fd);
    require(last == '\n', "the control socket did not reply");
}

void set_beside_kernel(const Settings &settings) {
    const Rig rig(settings);
    rig.load_dispatcher("hold.cu");
    const std::string path = settings.scratch + "/control";
    plugin_control *opened = nullptr;
    plugin_control_open(rig.runtime(), path.c_str(), &opened, OrThrow());
    const std::unique_ptr<plugin_control, void (*)(plugin_control *)> control(opened,
                                                                              plugin_control_close);
    set_through_socket(path, -1);
    if (skipped_without_gpu(settings, "state.set"))
        return;

    cudaStream_t busy = nullptr;
    check(cudaStreamCreateWithFlags(&busy, cudaStreamNonBlocking));
    plugin_kernel *kernel = rig.kernel("hold");
    const auto hold = [&](cudaStream_t stream, unsigned duration_ms) {
        plugin_launch_config one = rig.shape(1, 1);
        one.stream = stream;
        void *arguments[] = {&duration_ms};
        plugin_launch(kernel, &one, arguments, OrThrow());
    };
    const auto round_trip = [&] {
        const Stopwatch clock;
        hold(rig.stream(), 0);
        plugin_wait(rig.runtime(), rig.stream(), OrThrow());
        return clock.ms();
    };

    Samples longest, replies;
    for (int gain = 1; gain <= 3; gain++) {
        round_trip();
        hold(busy, 1000);
        const Stopwatch clock;
        auto reply = std::async(std::launch::async, [&] {
            set_through_socket(path, gain);
            return clock.ms();
        });
        // A stall may also come with the first launch after the reply.
        double worst = 0;
        for (int after = 0; after < 100;) {
            after += reply.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
            worst = std::max(worst, round_trip());
        }
        longest.push_back(worst);
        replies.push_back(reply.get());
        plugin_wait(rig.runtime(), busy, OrThrow());
        double found = 0;
        plugin_get_numbers(rig.runtime(), "gain", &found, 1, rig.stream(), OrThrow());
        require(found == gain, "the value was not set");
    }
    check(cudaStreamDestroy(busy));
    record("state.set", longest, format("the reply took %.2f ms", median(replies)));
}

double device_memory_used() {
    size_t available = 0, total = 0;
    check(cudaMemGetInfo(&available, &total));
    return double(total - available);
}

// A dispatcher with an array of `words`, and a plugin to swap by rollback.
class Swapper {
  public:
    Swapper(const Settings &settings, size_t words) : rig(settings) {
        const std::string source =
            format("__device__ unsigned array[%zu];\n"
                   "__global__ void touch(unsigned *count) { *count = ++array[%zu]; }\n",
                   words, words - 1);
        plugin_load_dispatcher_source(rig.runtime(), "array", source.c_str(), nullptr, OrThrow());
        rig.load(versions[1]);
    }

    // Returns the milliseconds to the first result. `prepared` runs while two modules are loaded.
    double swap(const Work &prepared = [] {}) {
        const Stopwatch clock;
        std::unique_ptr<plugin_transaction, void (*)(plugin_transaction *)> change(
            plugin_transaction_new(rig.runtime()), plugin_transaction_drop);
        plugin_transaction_rollback(change.get(), "gelu0", OrThrow());
        plugin_transaction_prepare(change.get(), OrThrow());
        prepared();
        plugin_transaction_commit(change.release(), OrThrow());
        rig.first_result(versions[swaps++ % 2]);
        const double ms = clock.ms();

        const DeviceArray<unsigned> count(1);
        unsigned *address = count.get();
        void *arguments[] = {&address};
        const plugin_launch_config one = rig.shape(1, 1);
        plugin_launch(rig.kernel("touch"), &one, arguments, OrThrow());
        require(count.read()[0] == swaps, "the array lost its contents");
        return ms;
    }

  private:
    Rig rig;
    const Gelu versions[2] = {{"gelu0", 0}, {"gelu0"}};
    unsigned swaps = 0;
};

void reload_beside_array(const Settings &settings) {
    Swapper small(settings, 1);
    if (skipped_without_gpu(settings, "state.reload"))
        return;
    small.swap();
    const double before = device_memory_used();
    Swapper large(settings, size_t(gibibyte) / sizeof(unsigned));
    double most = 0;
    const Work measure_memory = [&] { most = std::max(most, device_memory_used()); };
    for (int i = 0; i < 3; i++) {
        large.swap(measure_memory);
        measure_memory();
    }
    record("state.reload.copies", {(most - before) / gibibyte});

    Samples with, without;
    for (int i = 0; i < 41; i++) {
        with.push_back(large.swap());
        without.push_back(small.swap());
    }
    record("state.reload", with);
    record("state.reload.without", without);
}

double resident_mebibytes() {
    double total = 0, resident = 0;
    std::ifstream("/proc/self/statm") >> total >> resident;
    return resident * getpagesize() / mebibyte;
}

void measure_write(const Rig &rig, const char *name, const std::string &figure) {
    std::vector<unsigned> values(size_t(256 * mebibyte) / sizeof(unsigned));
    std::iota(values.begin(), values.end(), g_random_int());
    const size_t bytes = values.size() * sizeof(unsigned);
    const DeviceArray<unsigned> plain(values);
    const double before = resident_mebibytes();
    Samples ours, theirs;
    for (int i = 0; i < 7; i++) {
        values.back()++;
        const Stopwatch writing;
        plugin_write(rig.runtime(), name, values.data(), bytes, rig.stream(), OrThrow());
        plugin_wait(rig.runtime(), rig.stream(), OrThrow());
        ours.push_back(writing.ms());
        const Stopwatch copying;
        check(cudaMemcpy(plain.get(), values.data(), bytes, cudaMemcpyHostToDevice));
        check(cudaStreamSynchronize(nullptr));
        theirs.push_back(copying.ms());
    }
    const double kept = std::max(0.0, resident_mebibytes() - before);
    std::vector<unsigned> found(values.size());
    plugin_read(rig.runtime(), name, found.data(), bytes, rig.stream(), OrThrow());
    require(found == values, "other bytes were read than written");
    record(figure, ours);
    record(figure + ".bare", theirs);
    record(figure + ".kept", {kept});
}

void write_large(const Settings &settings) {
    const Rig rig(settings);
    if (skipped_without_gpu(settings, "state.write"))
        return;
    plugin_load_dispatcher_source(rig.runtime(), "block", "__device__ unsigned block[1 << 26];",
                                  nullptr, OrThrow());
    attempt("a dispatcher's", [&] { measure_write(rig, "block", "state.write"); });
    plugin_load_source(rig.runtime(), "look_up",
                       "__device__ unsigned table[1 << 26];\n"
                       "__device__ float look_up(float x) { return table[int(x)]; }\n",
                       nullptr, OrThrow());
    attempt("a plugin's", [&] { measure_write(rig, "table", "state.write.plugin"); });
}

} // namespace

Group state_group() {
    const std::string reload = "Reload beside a 1 GiB `__device__` array";
    const std::string ours = "`plugin_write` of 256 MiB";
    const std::string theirs = "The same to a plugin's variable that is not kept";
    const std::string kept = ": more host memory";
    return {"state",
            {{"set", set_beside_kernel}, {"reload", reload_beside_array}, {"write", write_large}},
            {
                {"Longest launch and wait during a `set` beside a 1 s kernel",
                 "state.set",
                 "ms",
                 {0, 1}},
                {reload, "state.reload", "ms", {1.05}, "state.reload.without", "without it"},
                {reload + ": more device memory", "state.reload.copies", "GiB", {0, 1.05}},
                {ours, "state.write", "ms", {1.2}, "state.write.bare", "cudaMemcpy"},
                {ours + kept, "state.write.kept", "MiB", {0, 16}},
                {theirs, "state.write.plugin", "ms", {}, "state.write.plugin.bare", "cudaMemcpy"},
                {theirs + kept, "state.write.plugin.kept", "MiB"},
            }};
}
