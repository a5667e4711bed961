// Map, zip and reduce of 2^28 floats, through the table.
#include "baselines/kernels.hpp"
#include "harness/rig.hpp"

#include <cmath>

namespace {

constexpr size_t count = size_t(1) << 28;
constexpr int rounds = 21;

struct Arrays {
    DeviceArray<float> left{count}, right{count}, output{count}, expected{count};
};

struct Function {
    const char *name;
    Elementwise inlined;
    double (*exact)(double, double);
};

const Function functions[] = {
    {"gelu", Elementwise::gelu, [](double x, double) { return exact_gelu(x); }},
    {"multiply_add", Elementwise::multiply_add,
     [](double x, double) { return x * 0.9999 + 0.001; }},
    {"gated_gelu", Elementwise::gated_gelu, [](double x, double y) { return exact_gelu(x) * y; }},
};

// All of the output against the baseline's, and a random stretch of it against the host.
void check_output(const Rig &rig, const Arrays &arrays, const Function &function) {
    const DeviceArray<unsigned> differing(std::vector{0u});
    count_differences(arrays.output.get(), arrays.expected.get(), count, differing.get(),
                      rig.stream());
    check(cudaGetLastError());
    const unsigned wrong = differing.read()[0];
    require(wrong == 0, format("%u results differ from the baseline's", wrong));

    const size_t length = 4096, first = g_random_int_range(0, count - length);
    const auto x = arrays.left.read(first, length), y = arrays.right.read(first, length);
    const auto found = arrays.output.read(first, length);
    for (size_t i = 0; i < length; i++) {
        const double exact = function.exact(x[i], y[i]);
        require(std::abs(found[i] - exact) < 2e-5, format("%g should be %g", found[i], exact));
    }
}

Work inlined(const Rig &rig, const Arrays &arrays, const Function &function, Tuning tuning) {
    return [&, tuning] {
        inlined_elementwise(function.inlined, tuning, arrays.left.get(), arrays.right.get(),
                            arrays.expected.get(), count, rig.stream());
    };
}

Tuning fastest_tuning(const Rig &rig, const Arrays &arrays, const Function &function) {
    std::vector<Tuning> tunings;
    std::vector<Work> trials;
    for (const unsigned vectors : {1, 2, 4}) {
        for (const unsigned threads : {128, 256, 512}) {
            tunings.push_back({vectors, threads});
            trials.push_back(inlined(rig, arrays, function, tunings.back()));
        }
    }
    const auto times = time_on_device(rig.stream(), trials, 3);
    size_t best = 0;
    for (size_t i = 1; i < times.size(); i++)
        if (median(times[i]) < median(times[best]))
            best = i;
    return tunings[best];
}

std::string bandwidth(int arrays, const Samples &ms) {
    return format("%.0f GB/s", arrays * count * sizeof(float) / median(ms) / 1e6);
}

void measure_elementwise(const Rig &rig, const Arrays &arrays, const Function &function) {
    const Tuning tuning = fastest_tuning(rig, arrays, function);
    const plugin_slot slot = rig.slot(function.name);
    const bool is_zip = function.inlined == Elementwise::gated_gelu;
    const Work through_table = [&] {
        if (is_zip)
            plugin_zip(rig.runtime(), slot, arrays.left.get(), arrays.right.get(),
                       arrays.output.get(), count, rig.stream(), OrThrow());
        else
            plugin_map(rig.runtime(), slot, arrays.left.get(), arrays.output.get(), count,
                       rig.stream(), OrThrow());
    };
    arrays.output.poison();
    const auto times = time_on_device(
        rig.stream(), {through_table, inlined(rig, arrays, function, tuning)}, rounds);
    check_output(rig, arrays, function);

    const std::string figure = format("operations.%s", function.name);
    record(figure, times[0], bandwidth(is_zip ? 3 : 2, times[0]));
    record(figure + ".inlined", times[1],
           format("baseline: %u floats a thread, %u threads", 4 * tuning.vectors, tuning.threads));
}

void measure_reduce(const Rig &rig, const Arrays &arrays) {
    const float *input = arrays.left.get();
    const DeviceArray<float> totals(2);
    const plugin_slot slot = rig.slot("sum");
    const Work through_table = [&] {
        plugin_reduce(rig.runtime(), slot, 0, input, totals.get(), count, rig.stream(), OrThrow());
    };
    size_t bytes = 0;
    check(cub_sum(nullptr, bytes, input, totals.get() + 1, count, rig.stream()));
    const DeviceArray<char> space(bytes);
    const Work by_cub = [&] {
        check(cub_sum(space.get(), bytes, input, totals.get() + 1, count, rig.stream()));
    };
    const auto times = time_on_device(rig.stream(), {through_table, by_cub}, rounds);

    const DeviceArray<double> exact_total(std::vector{0.0});
    add_exactly(input, count, exact_total.get(), rig.stream());
    const double exact = exact_total.read()[0];
    for (const float total : totals.read())
        require(std::abs(total / exact - 1) < 1e-4,
                format("the sum %.9g should be %.9g", total, exact));
    record("operations.sum", times[0], bandwidth(1, times[0]));
    record("operations.sum.cub", times[1]);
}

void run(const Settings &settings) {
    const Rig rig(settings, 9);
    rig.load_plugin("functions.cu", {{"gelu", "float(float)"},
                                     {"multiply_add", "float(float)"},
                                     {"gated_gelu", "float(float, float)"},
                                     {"sum", "float(float, float)"}});
    if (skipped_without_gpu(settings, "operations."))
        return;
    const Arrays arrays;
    fill_random(arrays.left.get(), count, g_random_int(), rig.stream());
    fill_random(arrays.right.get(), count, g_random_int(), rig.stream());
    for (const Function &function : functions)
        attempt(function.name, [&] { measure_elementwise(rig, arrays, function); });
    attempt("sum", [&] { measure_reduce(rig, arrays); });
}

} // namespace

Group operations_group() {
    const char *map = "Map of 2^28 floats", *zip = "Zip of 2^28 floats";
    const char *reduce = "Reduce of 2^28 floats";
    return {"operations",
            {{"all", run}},
            {
                {map, "operations.gelu", "ms", {1.03}, "operations.gelu.inlined", "inlined"},
                {map, "operations.gelu", "ms", {1}, "peers.cupy.map", "CuPy"},
                {map, "operations.gelu", "ms", {1}, "peers.torch.map", "PyTorch"},
                {"Map of 2^28 floats, one multiply-add",
                 "operations.multiply_add",
                 "ms",
                 {1.05},
                 "operations.multiply_add.inlined",
                 "inlined"},
                {zip,
                 "operations.gated_gelu",
                 "ms",
                 {1.03},
                 "operations.gated_gelu.inlined",
                 "inlined"},
                {zip, "operations.gated_gelu", "ms", {1}, "peers.cupy.zip", "CuPy"},
                {zip, "operations.gated_gelu", "ms", {1}, "peers.torch.zip", "PyTorch"},
                {reduce, "operations.sum", "ms", {1.03}, "operations.sum.cub", "CUB"},
                {reduce, "operations.sum", "ms", {1}, "peers.cupy.reduce", "CuPy"},
            }};
}
