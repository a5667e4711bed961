// What most steps start from: a runtime with GELUs loaded, and a way to tell which version runs.
#ifndef BENCH_RIG_HPP
#define BENCH_RIG_HPP

#include "gpu.hpp"
#include "group.hpp"

#include <gpuplug/plugin.h>

#include <optional>

// As a call's `error` argument, it throws the error at the end of the statement.
class OrThrow {
  public:
    operator plugin_error **() { return &error; }
    ~OrThrow() noexcept(false) {
        if (error)
            raise();
    }

  private:
    [[noreturn]] void raise();
    plugin_error *error = nullptr;
};

double exact_gelu(double x);

// A GELU plus a constant. A random constant makes its source new to every cache, and its results
// different from those of every other version.
struct Gelu {
    std::string name;
    double offset = g_random_double_range(-100, 100);
    std::string header{}; // to include, if any

    std::string source() const;
    bool gives(float x, float y) const;
};

using Report = std::unique_ptr<plugin_report, void (*)(plugin_report *)>;

class Rig {
  public:
    // The plugins are gelu0, gelu1 and so on, with their numbers as offsets. Every rig of a run has
    // the same disk cache.
    explicit Rig(const Settings &settings, int plugins = 10);

    plugin_runtime *runtime() const { return owned_runtime.get(); }
    cudaStream_t stream() const { return owned_stream.get(); }
    Report report() const { return {plugin_inspect(runtime()), plugin_report_free}; }

    void load(const Gelu &gelu) const;
    void load_together(const std::vector<Gelu> &gelus) const;

    // These take a file in device/, which may include the neuron example's headers.
    void load_plugin(const std::string &file, std::vector<plugin_pair> functions) const;
    void load_dispatcher(const std::string &file) const;

    plugin_slot slot(const std::string &name) const;
    plugin_kernel *kernel(const char *name) const;
    plugin_launch_config shape(unsigned blocks, unsigned threads) const;

    // Maps 1,024 random numbers through a slot, waits for the results on the host, and tells
    // whether they are those of `gelu`. It needs a GPU.
    bool serves(plugin_slot slot, const Gelu &gelu);

    // Finds the function by name, and throws unless it serves. With no GPU it only finds it.
    void first_result(const Gelu &gelu);

  private:
    std::unique_ptr<CUstream_st, cudaError_t (*)(cudaStream_t)> owned_stream;
    std::unique_ptr<plugin_runtime, void (*)(plugin_runtime *)> owned_runtime;
    std::vector<float> numbers;
    std::optional<DeviceArray<float>> input, output;
};

// The stage times of several commits.
struct Stages {
    Samples compile, link, load, commit;

    void add(plugin_runtime *runtime); // its latest
    std::string medians() const;
};

// Throws unless this many of the rig's plugins whose names start with `prefix` were cached.
void require_cached(const Rig &rig, const char *prefix, size_t expected);

// Throws unless the sum of all differences is under this fraction of the sum of all results.
void require_close(const std::vector<float> &found, const std::vector<float> &expected,
                   double tolerance);

// Records the times of a kernel, then those of its baseline as "FIGURE.baseline", with registers.
void record_kernels(const std::string &figure, const std::vector<Samples> &times,
                    plugin_kernel *kernel, const void *baseline);

// Uniform from -3 to 5.
std::vector<float> random_numbers(size_t count);

// Overwrites the file in place, making its directories.
void write_file(const std::string &path, const std::string &text);

unsigned usable_cores();

// True if there is no GPU; it then also skips the figures that start with `prefix`.
bool skipped_without_gpu(const Settings &settings, const std::string &prefix);

#endif
