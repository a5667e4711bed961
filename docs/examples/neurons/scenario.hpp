// Plays an end user who drops in a model and edits another while the network runs, and checks what
// becomes of the firing and of the network's state.
#ifndef SCENARIO_HPP
#define SCENARIO_HPP

#include "raster.hpp"

#include <poll.h>

class Scenario {
  public:
    Scenario(Simulation &simulation, const example::Workspace &workspace)
        : raster(simulation), simulation_(simulation), workspace_(workspace) {}

    // Each file is saved a phase ahead, and compiles in the background while the network runs.
    void play() {
        const int leaky = 2, untouched = 3, spare = 4; // groups
        const std::vector<float> initial_weights = simulation_.weights.read();

        workspace_.write("models/low_threshold.cu", R"(#include "izhikevich.h"
__device__ bool low_threshold(Neuron &cell, float current) {
    return izhikevich(cell, current, 0.02f, 0.25f, -65.0f, 2.0f);
}
)");
        const std::vector<double> first = phase();
        swap("low_threshold.cu dropped in");

        workspace_.edit("models/leaky.cu", "tau_ms = 15.0f", "tau_ms = 60.0f");
        const std::vector<double> second = phase();
        swap("leaky.cu edited");
        const std::vector<double> third = phase();

        example::expect(second[spare] > 2 * first[spare], "the new model more than doubled a rate");
        example::expect(third[leaky] < second[leaky] / 2, "the edit more than halved another");
        example::expect_value("rate of a group that was left alone", third[untouched],
                              second[untouched], 0.15 * second[untouched]);
        example::expect(simulation_.weights.read() != initial_weights, "stdp changed the weights");
        if (simulation_.on_gpu()) {
            double total = 0;
            gpuplug::checked(plugin_get_numbers, simulation_.runtime, "total_spikes", &total, 1,
                             nullptr);
            example::expect_value("spikes that the kernel counted", total, double(spikes_));
        }
    }

    // Rebinding the named slot compiles nothing.
    void stop_learning() {
        plugin_runtime *const runtime = simulation_.runtime;
        gpuplug::checked(plugin_bind, runtime, plugin_find(runtime, "learning_rule"),
                         plugin_find(runtime, "frozen"), nullptr);
        const std::vector<float> before = simulation_.weights.read();
        const bool fired = !simulation_.run(20).empty();
        example::expect(fired && simulation_.weights.read() == before,
                        "with the rule rebound to frozen, spikes leave the weights alone");
    }

    Raster raster;

  private:
    std::vector<Spike> run(int ms) {
        const std::vector<Spike> spikes = simulation_.run(ms);
        raster.add(spikes);
        spikes_ += spikes.size();
        return spikes;
    }

    // Runs to the next multiple of 400 ms, and returns the rates of the last 300.
    std::vector<double> phase() {
        run(100 - simulation_.now_ms() % 100);
        const std::vector<double> hz = simulation_.rates(run(300), 300);
        simulation_.print(hz);
        return hz;
    }

    // Commits the change, and checks that the cells go on from where they were: the millisecond
    // after the swap must be what the models' twins make of the state from before it.
    void swap(const std::string &label) {
        std::vector<Neuron> predicted = simulation_.cells.read();
        pollfd pending{plugin_pending_fd(simulation_.runtime), POLLIN, 0};
        do {
            if (poll(&pending, 1, 60'000) == 0)
                throw std::runtime_error("no change came of: " + label);
        } while (!simulation_.take_change());
        std::puts(label.c_str());
        raster.mark(label);

        run(1);
        const std::vector<Neuron> found = simulation_.cells.read();
        const std::vector<float> currents = simulation_.currents.read();
        double sampled = 0, continued = 0;
        for (int i = 0; i < simulation_.count; i += 1 + simulation_.count / 1000, sampled++) {
            for (int step = 0; step < steps_per_ms; step++)
                gpuplug::call(simulation_.runtime, simulation_.model(simulation_.group_of(i)),
                              predicted[i], currents[i]);
            continued +=
                std::hypot(found[i].v - predicted[i].v, found[i].u - predicted[i].u) < 0.01;
        }
        // Rounding may move a rare spike by one step.
        example::expect_value("share of cells that went on from their state", continued / sampled,
                              1, 0.005);
    }

    Simulation &simulation_;
    const example::Workspace &workspace_;
    size_t spikes_ = 0;
};

#endif
