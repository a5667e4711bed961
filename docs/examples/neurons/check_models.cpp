// Compares the firing of each model, under steady currents, with a reference that shares no code
// with it: check_models [gpu|cpu]
#include "../example.hpp"
#include "neuron.h"

namespace {

constexpr int duration_ms = 2000;
constexpr Neuron start = {-65.0f, -13.0f};

int count_spikes(plugin_runtime *runtime, const std::string &name, float current) {
    const auto model = gpuplug::find<neuron_model>(runtime, name);
    const int steps = duration_ms * steps_per_ms;
    if (plugin_runtime_device(runtime) == PLUGIN_DEVICE_GPU) {
        const example::device_array<int> spikes(runtime, {-1});
        gpuplug::launch(gpuplug::kernel(runtime, "isolate"), gpuplug::grid(1, 1), model, start,
                        current, steps, spikes.data());
        return spikes.read()[0];
    }
    Neuron cell = start;
    int spikes = 0;
    for (int step = 0; step < steps; step++)
        spikes += gpuplug::call(runtime, model, cell, current);
    return spikes;
}

// The closed form: from rest, the potential is R I (1 - exp(-t / tau)) above it.
double leaky_spikes(double current) {
    const double tau_ms = 15, gap = 15, level = 3 * current;
    return level <= gap ? 0 : duration_ms / (tau_ms * std::log(level / (level - gap)));
}

struct Izhikevich {
    const char *name;
    double a, b, c, d;

    // By the midpoint method, in double precision, with a step fifty times shorter.
    int spikes(double current) const {
        const int steps = duration_ms * 1000;
        const double h = 0.001;
        const auto dv = [&](double v, double u) { return (0.04 * v + 5) * v + 140 - u + current; };
        const auto du = [&](double v, double u) { return a * (b * v - u); };
        double v = start.v, u = start.u;
        int count = 0;
        for (int step = 0; step < steps; step++) {
            const double middle_v = v + h / 2 * dv(v, u), middle_u = u + h / 2 * du(v, u);
            v += h * dv(middle_v, middle_u);
            u += h * du(middle_v, middle_u);
            if (v >= 30) {
                v = c;
                u += d;
                count++;
            }
        }
        return count;
    }
};

void compare(plugin_runtime *runtime, const std::string &name, int current, double expected,
             double relative_tolerance) {
    const std::string what = name + " at a current of " + std::to_string(current) +
                             ", spikes (reference " + std::to_string(int(expected)) + ")";
    example::expect_value(what, count_spikes(runtime, name, float(current)), expected,
                          expected == 0 ? 0 : 1 + relative_tolerance * expected);
}

} // namespace

int main(int argc, char **argv) {
    return example::run([&] {
        const gpuplug::runtime runtime(example::device_named(argc > 1 ? argv[1] : "auto"));
        gpuplug::load(runtime, "plugins.yaml");
        std::printf("On %s\n", plugin_runtime_device_name(runtime));

        // The tolerances allow for the models' step, which delays each spike a little.
        for (const int current : {2, 6, 10, 15}) {
            compare(runtime, "leaky", current, leaky_spikes(current), 0.005);
            for (const Izhikevich &cell : {Izhikevich{"regular_spiking", 0.02, 0.2, -65, 8},
                                           Izhikevich{"bursting", 0.02, 0.2, -50, 2},
                                           Izhikevich{"fast_spiking", 0.1, 0.2, -65, 2}})
                compare(runtime, cell.name, current, cell.spikes(current), 0.03);
        }
    });
}
