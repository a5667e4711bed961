#include "rig.hpp"
#include "paths.h"

#include <cmath>
#include <filesystem>
#include <fstream>
#include <sched.h>

void OrThrow::raise() {
    const std::string message = plugin_error_message(error);
    plugin_error_free(error);
    throw std::runtime_error(message);
}

double exact_gelu(double x) {
    return 0.5 * x * (1 + std::erf(x / std::sqrt(2.0)));
}

std::string Gelu::source() const {
    const std::string include = header.empty() ? "" : "#include <" + header + ">\n";
    const char *root = header == "cuda/std/cmath" ? "cuda::std::sqrt(0.5f)" : "0.70710678f";
    return include + format("__device__ float %s(float x) {\n"
                            "    return 0.5f * x * (1.0f + erff(x * %s)) + %.6ff;\n"
                            "}\n",
                            name.c_str(), root, offset);
}

bool Gelu::gives(float x, float y) const {
    return std::abs(exact_gelu(x) + offset - y) < 5e-5;
}

static void print_errors(const plugin_event *event, void *) {
    if (event->error)
        g_printerr("  %s\n", plugin_error_message(event->error));
}

Rig::Rig(const Settings &settings, int plugins)
    : owned_stream(nullptr, cudaStreamDestroy), owned_runtime(nullptr, plugin_runtime_destroy),
      numbers(random_numbers(1024)) {
    if (settings.gpu) {
        cudaStream_t created;
        check(cudaStreamCreateWithFlags(&created, cudaStreamNonBlocking));
        owned_stream.reset(created);
        input.emplace(numbers);
        output.emplace(numbers.size());
    }

    const std::string cache = settings.scratch + "/cache";
    plugin_runtime_options options{};
    options.size = sizeof options;
    options.device = settings.gpu ? PLUGIN_DEVICE_GPU : PLUGIN_DEVICE_NONE;
    options.cache_directory = cache.c_str();
    options.on_event = print_errors;
    plugin_runtime *created = nullptr;
    plugin_runtime_create(&options, &created, OrThrow());
    owned_runtime.reset(created);

    std::vector<Gelu> gelus;
    for (int i = 0; i < plugins; i++)
        gelus.push_back({format("gelu%d", i), double(i)});
    if (!gelus.empty()) {
        load_together(gelus);
        first_result(gelus.back());
    }
}

void Rig::load(const Gelu &gelu) const {
    plugin_load_source(runtime(), gelu.name.c_str(), gelu.source().c_str(), nullptr, OrThrow());
}

void Rig::load_together(const std::vector<Gelu> &gelus) const {
    plugin_transaction *change = plugin_transaction_new(runtime());
    for (const Gelu &gelu : gelus)
        plugin_transaction_load(change, gelu.name.c_str(), gelu.source().c_str(), nullptr,
                                OrThrow());
    plugin_transaction_commit(change, OrThrow());
}

static plugin_load_options device_file_options() {
    static const char *const include_paths[] = {BENCH_NEURONS, nullptr};
    plugin_load_options options{};
    options.size = sizeof options;
    options.include_paths = include_paths;
    return options;
}

void Rig::load_plugin(const std::string &file, std::vector<plugin_pair> functions) const {
    functions.push_back({});
    plugin_load_options options = device_file_options();
    options.functions = functions.data();
    plugin_load(runtime(), (BENCH_SOURCE "/device/" + file).c_str(), &options, OrThrow());
}

void Rig::load_dispatcher(const std::string &file) const {
    const plugin_load_options options = device_file_options();
    plugin_load_dispatcher(runtime(), (BENCH_SOURCE "/device/" + file).c_str(), &options,
                           OrThrow());
}

plugin_slot Rig::slot(const std::string &name) const {
    plugin_slot found = 0;
    plugin_lookup(runtime(), name.c_str(), &found, OrThrow());
    return found;
}

plugin_kernel *Rig::kernel(const char *name) const {
    plugin_kernel *found = nullptr;
    plugin_kernel_get(runtime(), name, &found, OrThrow());
    return found;
}

plugin_launch_config Rig::shape(unsigned blocks, unsigned threads) const {
    plugin_launch_config config{};
    config.size = sizeof config;
    config.grid[0] = blocks;
    config.block[0] = threads;
    config.stream = stream();
    return config;
}

bool Rig::serves(plugin_slot slot, const Gelu &gelu) {
    std::vector<float> found(numbers.size());
    plugin_map(runtime(), slot, input->get(), output->get(), found.size(), stream(), OrThrow());
    plugin_copy(runtime(), found.data(), output->get(), found.size() * sizeof(float), stream(),
                OrThrow());
    plugin_wait(runtime(), stream(), OrThrow());
    for (size_t i = 0; i < found.size(); i++)
        if (!gelu.gives(numbers[i], found[i]))
            return false;
    return true;
}

void Rig::first_result(const Gelu &gelu) {
    const plugin_slot found = slot(gelu.name);
    require(!input || serves(found, gelu), gelu.name + " gave wrong results");
}

void Stages::add(plugin_runtime *runtime) {
    const Report report{plugin_inspect(runtime), plugin_report_free};
    compile.push_back(report->compile_ms);
    link.push_back(report->link_ms);
    load.push_back(report->load_ms);
    commit.push_back(report->commit_ms);
}

std::string Stages::medians() const {
    return format("compile %.2f, link %.2f, load %.2f, commit %.2f ms", median(compile),
                  median(link), median(load), median(commit));
}

void require_cached(const Rig &rig, const char *prefix, size_t expected) {
    const Report report = rig.report();
    size_t cached = 0;
    for (size_t i = 0; i < report->plugin_count; i++)
        cached += g_str_has_prefix(report->plugins[i]->name, prefix) && report->plugins[i]->cached;
    require(cached == expected,
            format("%zu plugins came from the cache, and %zu should have", cached, expected));
}

void require_close(const std::vector<float> &found, const std::vector<float> &expected,
                   double tolerance) {
    double difference = 0, total = 0;
    for (size_t i = 0; i < found.size(); i++) {
        difference += std::abs(found[i] - expected[i]);
        total += std::abs(expected[i]);
    }
    require(difference < tolerance * total,
            format("the results differ from the baseline's by %g in %g", difference, total));
}

void record_kernels(const std::string &figure, const std::vector<Samples> &times,
                    plugin_kernel *kernel, const void *baseline) {
    int registers = 0;
    plugin_kernel_get_attribute(kernel, CU_FUNC_ATTRIBUTE_NUM_REGS, &registers, OrThrow());
    cudaFuncAttributes attributes;
    check(cudaFuncGetAttributes(&attributes, baseline));
    record(figure, times[0], format("%d registers", registers));
    record(figure + ".baseline", times[1], format("baseline: %d", attributes.numRegs));
}

std::vector<float> random_numbers(size_t count) {
    std::vector<float> numbers(count);
    for (float &number : numbers)
        number = float(g_random_double_range(-3, 5));
    return numbers;
}

void write_file(const std::string &path, const std::string &text) {
    std::filesystem::create_directories(std::filesystem::absolute(path).parent_path());
    std::ofstream file(path);
    file << text << std::flush;
    require(file.good(), "cannot write " + path + ": " + g_strerror(errno));
}

unsigned usable_cores() {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : CPU_COUNT(&allowed);
}

bool skipped_without_gpu(const Settings &settings, const std::string &prefix) {
    if (!settings.gpu)
        skip(prefix, "no GPU");
    return !settings.gpu;
}
