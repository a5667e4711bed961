// The operations on arrays of any type, once they run inlined. array_peers.py has the same cases.
#include "baselines/arrays.hpp"
#include "baselines/kernels.hpp"
#include "harness/rig.hpp"
#include "paths.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <unistd.h>

namespace {

constexpr int64_t side = 1 << 14, count = side * side, quarter = count / 4;
constexpr int64_t matrix[] = {side, side};
constexpr int rounds = 21, samples = 100000;

constexpr plugin_array_type half_type = {PLUGIN_TYPE_FLOAT, 16, 1};
constexpr plugin_array_type float_type = {PLUGIN_TYPE_FLOAT, 32, 1};
constexpr plugin_array_type long_type = {PLUGIN_TYPE_INT, 64, 1};

struct Best {
    float value;
    long index;
};

// Three buffers of 1 GiB serve every case. `x` and `y` are the inputs' contents.
struct Scene {
    const Rig &rig;
    DeviceArray<float> left{count}, right{count}, output{count};
    std::vector<float> x{}, y{};

    plugin_array describe(void *data, plugin_array_type type, int32_t ndim, const int64_t *shape,
                          const int64_t *strides = nullptr) const {
        return {data, plugin_array_device_of(rig.runtime()), ndim, type, shape, strides, 0};
    }

    Work map(const char *function, std::vector<plugin_array> inputs, plugin_array out) const {
        return [=, slot = rig.slot(function)] {
            const plugin_array_map_options options = {sizeof options, rig.stream(), false};
            plugin_array_map(rig.runtime(), slot, inputs.data(), inputs.size(), &out, 1, &options,
                             OrThrow());
        };
    }

    // `axis` is null for all of them.
    Work reduce(const char *function, plugin_slot transform, plugin_array in, plugin_array out,
                const int32_t *axis) const {
        return [=, slot = rig.slot(function)] {
            const plugin_array_reduce_options options = {sizeof options, rig.stream(),    transform,
                                                         axis,           axis != nullptr, nullptr};
            plugin_array_reduce(rig.runtime(), slot, &in, 1, &out, &options, OrThrow());
        };
    }

    // It reads and writes that many bytes in all.
    Work copy(size_t bytes) const {
        return [=] {
            check(cudaMemcpyAsync(output.get(), left.get(), bytes / 2, cudaMemcpyDeviceToDevice,
                                  rig.stream()));
        };
    }
};

// The element number `i` of a buffer that is read as another type.
template <class T>
T element(const std::vector<float> &buffer, int64_t i) {
    T value;
    std::memcpy(static_cast<void *>(&value),
                reinterpret_cast<const char *>(buffer.data()) + i * sizeof value, sizeof value);
    return value;
}

void require_samples(int64_t length, const std::function<bool(int64_t)> &is_right) {
    for (int n = 0; n < samples; n++) {
        const int64_t i = n ? g_random_int_range(0, int(length)) : length - 1;
        require(is_right(i), format("element %ld is wrong", i));
    }
}

// `verify` follows a run of each form. `baseline` may be empty.
void measure(const Scene &scene, const std::string &name, size_t bytes, const Work &work,
             const Work &baseline, const std::function<void()> &verify) {
    const Rig &rig = scene.rig;
    plugin_auto_inline(rig.runtime(), false, OrThrow());
    scene.output.poison();
    const Samples through_table = time_on_device(rig.stream(), {work}, 5)[0];
    verify();

    plugin_auto_inline(rig.runtime(), true, OrThrow());
    work();
    plugin_wait_inlined(rig.runtime(), OrThrow());
    const auto times = time_on_device(
        rig.stream(), baseline ? std::vector{work, baseline} : std::vector{work}, rounds);
    scene.output.poison();
    work();
    verify();
    record("arrays." + name, times[0],
           format("%.0f GB/s; %.3f ms through the table", bytes / median(times[0]) / 1e6,
                  median(through_table)));
    if (baseline)
        record("arrays." + name + ".baseline", times[1]);
}

void measure_silu(const Scene &scene, const char *function) {
    const DeviceArray<__half> halves(count);
    round_to_halves(scene.left.get(), halves.get(), count, scene.rig.stream());
    const Work work = scene.map(function, {scene.describe(halves.get(), half_type, 1, &count)},
                                scene.describe(scene.output.get(), half_type, 1, &count));
    measure(scene, function, 4 * count, work, scene.copy(4 * count), [&] {
        const auto found = scene.output.read(0, count / 2);
        require_samples(count, [&](int64_t i) {
            const double x = __half2float(__float2half(scene.x[i]));
            const double exact = x / (1 + std::exp(-x));
            return std::abs(__half2float(element<__half>(found, i)) - exact) <
                   1e-3 * std::abs(exact) + 1e-6;
        });
    });
}

void measure_mix(const Scene &scene) {
    const auto longs = [&](float *data) { return scene.describe(data, long_type, 1, &quarter); };
    const Work work = scene.map(
        "mix",
        {longs(scene.left.get()), longs(scene.left.get() + count / 2), longs(scene.right.get())},
        longs(scene.output.get()));
    measure(scene, "mix", 32 * quarter, work, scene.copy(32 * quarter), [&] {
        const auto found = scene.output.read(0, count / 2);
        require_samples(quarter, [&](int64_t i) {
            return element<uint64_t>(found, i) ==
                   element<uint64_t>(scene.x, i) * element<uint64_t>(scene.x, quarter + i) +
                       element<uint64_t>(scene.y, i);
        });
    });
}

// Adds a second operand with these strides to a dense matrix.
void measure_add(const Scene &scene, const char *name, size_t bytes, int64_t down, int64_t along) {
    const int64_t strides[] = {down, along};
    const Work work = scene.map("add",
                                {scene.describe(scene.left.get(), float_type, 2, matrix),
                                 scene.describe(scene.right.get(), float_type, 2, matrix, strides)},
                                scene.describe(scene.output.get(), float_type, 2, matrix));
    measure(scene, name, bytes, work, {}, [&] {
        const auto found = scene.output.read();
        require_samples(count, [&](int64_t i) {
            return found[i] == scene.x[i] + scene.y[i / side * down + i % side * along];
        });
    });
}

void measure_argmax(const Scene &scene) {
    const Work work = scene.reduce(
        "better", scene.rig.slot("candidate"),
        scene.describe(scene.left.get(), float_type, 1, &quarter),
        scene.describe(scene.output.get(), {PLUGIN_TYPE_OPAQUE, 8, sizeof(Best)}, 0, nullptr),
        nullptr);
    const DeviceArray<float> value(1);
    const DeviceArray<long> index(1);
    size_t bytes = 0;
    const auto run_cub = [&](void *space) {
        check(cub_argmax(space, bytes, scene.left.get(), value.get(), index.get(), quarter,
                         scene.rig.stream()));
    };
    run_cub(nullptr);
    const DeviceArray<char> space(bytes);
    const Work by_cub = [&] { run_cub(space.get()); };
    by_cub();
    const long exact = std::max_element(&scene.x[0], &scene.x[quarter]) - &scene.x[0];
    measure(scene, "argmax", 4 * quarter, work, by_cub, [&] {
        const Best found = element<Best>(scene.output.read(0, sizeof(Best) / sizeof(float)), 0);
        require(found.index == exact && found.value == scene.x[exact] && index.read()[0] == exact,
                format("the index %ld, or CUB's, should be %ld", found.index, exact));
    });
}

void measure_sums(const Scene &scene, int32_t axis) {
    const Work work =
        scene.reduce("add", 0, scene.describe(scene.left.get(), float_type, 2, matrix),
                     scene.describe(scene.output.get(), float_type, 1, &side), &axis);
    std::vector<double> exact(side);
    for (int64_t i = 0; i < count; i++)
        exact[axis ? i / side : i % side] += scene.x[i];
    const auto require_exact = [&](const std::vector<float> &found) {
        for (int64_t i = 0; i < side; i++)
            require(std::abs(found[i] / exact[i] - 1) < 1e-4,
                    format("the sum %.9g should be %.9g", found[i], exact[i]));
    };

    std::vector<int> offsets(side + 1);
    for (int64_t row = 0; row <= side; row++)
        offsets[row] = int(row * side);
    const DeviceArray<int> starts(offsets);
    const DeviceArray<float> sums(side);
    size_t bytes = 0;
    const auto run_cub = [&](void *space) {
        check(cub_row_sums(space, bytes, scene.left.get(), sums.get(), side, starts.get(),
                           scene.rig.stream()));
    };
    run_cub(nullptr);
    const DeviceArray<char> space(bytes);
    const Work by_cub = [&] { run_cub(space.get()); };
    if (axis) {
        by_cub();
        require_exact(sums.read());
    }
    measure(scene, axis ? "rows" : "columns", 4 * count, work, axis ? by_cub : Work(),
            [&] { require_exact(scene.output.read(0, side)); });
}

void measure_call(const Scene &scene) {
    static constexpr int64_t few = 1024;
    const Rig &rig = scene.rig;
    const auto floats = [&](float *data) { return scene.describe(data, float_type, 1, &few); };
    const Work work = scene.map("add", {floats(scene.left.get()), floats(scene.right.get())},
                                floats(scene.output.get()));
    const Work zip = [&, slot = rig.slot("add")] {
        plugin_zip(rig.runtime(), slot, scene.left.get(), scene.right.get(),
                   scene.output.get() + few, few, rig.stream(), OrThrow());
    };
    scene.output.poison();
    work();
    plugin_wait_inlined(rig.runtime(), OrThrow());
    const auto times = time_on_host(rig.stream(), {work, zip}, 51);
    const auto found = scene.output.read(0, 2 * few);
    require_samples(2 * few,
                    [&](int64_t i) { return found[i] == scene.x[i % few] + scene.y[i % few]; });
    record("arrays.call", times[0]);
    record("arrays.call.baseline", times[1]);
}

void run(const Settings &settings) {
    const Rig rig(settings, 9);
    rig.load_plugin("arrays.cu", {{"silu", "__half(__half)"},
                                  {"quick_silu", "__half(__half)"},
                                  {"mix", "long(long, long, long)"},
                                  {"add", "float(float, float)"},
                                  {"candidate", "Best(float, plugin_index)"},
                                  {"better", "Best(Best, Best)"}});
    if (skipped_without_gpu(settings, "arrays."))
        return;
    Scene scene{rig};
    fill_random(scene.left.get(), count, g_random_int(), rig.stream());
    fill_random(scene.right.get(), count, g_random_int(), rig.stream());
    scene.x = scene.left.read();
    scene.y = scene.right.read();
    for (const char *function : {"silu", "quick_silu"})
        attempt(function, [&] { measure_silu(scene, function); });
    attempt("mix", [&] { measure_mix(scene); });
    attempt("transposed", [&] { measure_add(scene, "transposed", 12 * count, 1, side); });
    attempt("broadcast", [&] { measure_add(scene, "broadcast", 8 * count, 0, 1); });
    attempt("argmax", [&] { measure_argmax(scene); });
    attempt("columns", [&] { measure_sums(scene, 0); });
    attempt("rows", [&] { measure_sums(scene, 1); });
    attempt("call", [&] { measure_call(scene); });
}

Step peer_step(const std::string &peer) {
    const auto become_python = [=](const Settings &settings) {
        const std::string prefix = "arrays." + peer + '.';
        g_autofree char *python = g_find_program_in_path("python3");
        if (skipped_without_gpu(settings, prefix))
            return;
        if (!python)
            return skip(prefix, "no python3");
        execl(python, python, "-B", BENCH_SOURCE "/array_peers.py", peer.c_str(),
              settings.scratch.c_str(), nullptr);
        require(false, format("cannot run %s: %s", python, g_strerror(errno)));
    };
    return {peer, become_python, 75};
}

} // namespace

Group arrays_group() {
    Group group{"arrays", {{"all", run, 60}, peer_step("cupy"), peer_step("torch")}, {}};
    const auto beside = [&](const char *label, const std::string &name, const char *baseline) {
        group.rows.push_back(
            {label, "arrays." + name, "ms", {1.05}, "arrays." + name + ".baseline", baseline});
    };
    const auto peer = [&](const char *label, const std::string &name, double ratio, bool torch) {
        group.rows.push_back({label,
                              "arrays." + name,
                              "ms",
                              {ratio},
                              (torch ? "arrays.torch." : "arrays.cupy.") + name,
                              torch ? "PyTorch" : "CuPy"});
    };
    const auto peers = [&](const char *label, const char *name) {
        peer(label, name, 1.03, false);
        peer(label, name, 1.03, true);
    };
    const char *silu = "SiLU of 2^28 halves", *mix = "`a * b + c` of 2^26 int64";
    const char *argmax = "Argmax of 2^26 floats", *rows = "Sum of each row of 16,384^2 floats";
    beside(silu, "silu", "a copy");
    peers(silu, "silu");
    beside("The same with `__expf` and `__fdividef`", "quick_silu", "a copy");
    beside(mix, "mix", "a copy");
    peers(mix, "mix");
    peers("16,384^2 floats plus a transposed matrix", "transposed");
    peers("16,384^2 floats plus a broadcast row", "broadcast");
    beside(argmax, "argmax", "CUB");
    peer(argmax, "argmax", 1.05, true);
    beside(rows, "rows", "CUB");
    peer(rows, "rows", 1.05, true);
    peer("Sum of each column of 16,384^2 floats", "columns", 1.05, true);
    group.rows.push_back({"`plugin_array_map` of 1,024 elements, on the host",
                          "arrays.call",
                          "us",
                          {},
                          "arrays.call.baseline",
                          "`plugin_zip`"});
    return group;
}
