// The host's side of the network: its memory, its clock, and which cell has which model.
#ifndef SIMULATION_HPP
#define SIMULATION_HPP

#include "../example.hpp"
#include "network.h"

#include <algorithm>

struct Spike {
    int ms;
    int cell;
};

class Simulation {
  public:
    // The cells form equal groups, each with one model.
    static constexpr int groups = 5;

    // `runtime` has plugins.yaml loaded from `directory`.
    Simulation(plugin_runtime *owner, const std::string &directory, int cell_count)
        : runtime(owner), count(cell_count), cells(runtime, resting_cells(count)),
          weights(runtime, std::vector<float>(size_t(count) * synapses_per_cell, 1.0f)),
          currents(runtime, std::vector<float>(count)),
          model_of_(runtime, std::vector<plugin_ref<neuron_model>>(count)),
          history_{{runtime, std::vector<History>(count)}, {runtime, std::vector<History>(count)}} {
        if (on_gpu()) {
            step_ = gpuplug::kernel(runtime, "step");
        } else {
            gpuplug::load(runtime, directory + "/step_on_cpu.cu");
            step_on_cpu_ = gpuplug::find<void(const Network &)>(runtime, "step_on_cpu");
        }
        assign_models();
    }

    bool on_gpu() const { return plugin_runtime_device(runtime) == PLUGIN_DEVICE_GPU; }
    int now_ms() const { return now_ms_; }
    int group_of(int cell) const { return int(long(cell) * groups / count); }
    plugin_ref<neuron_model> model(int group) const { return {models_.at(group)}; }

    std::string model_name(int group) const {
        const std::string name = plugin_slot_name(runtime, model(group).slot);
        return name.substr(name.find('/') + 1);
    }

    // Makes a prepared change live, if there is one. Call it between runs.
    bool take_change() {
        bool committed = false;
        gpuplug::checked(plugin_commit_pending, runtime, &committed);
        if (committed)
            assign_models();
        return committed;
    }

    // Simulates for `ms`, and returns the spikes.
    std::vector<Spike> run(int ms) {
        std::vector<Spike> spikes;
        while (ms > 0) {
            const int span = std::min(ms, 64); // as far back as a History goes
            for (int i = 0; i < span; i++)
                step();
            const std::vector<History> history = history_[now_ms_ % 2].read();
            for (int cell = 0; cell < count; cell++) {
                for (int ago = 0; ago < span; ago++) {
                    if (history[cell] >> ago & 1)
                        spikes.push_back({now_ms_ - 1 - ago, cell});
                }
            }
            ms -= span;
        }
        return spikes;
    }

    // The mean firing rate of each group, in Hz, given the spikes of a run of `ms`.
    std::vector<double> rates(const std::vector<Spike> &spikes, int ms) const {
        std::vector<double> hz(groups);
        for (const Spike &spike : spikes)
            hz[group_of(spike.cell)] += 1000.0 * groups / count / ms;
        return hz;
    }

    void print(const std::vector<double> &hz) const {
        std::printf("%6d ms", now_ms_);
        for (int group = 0; group < groups; group++)
            std::printf("  %s %.1f Hz", model_name(group).c_str(), hz[group]);
        std::puts("");
    }

    plugin_runtime *const runtime;
    const int count;
    const example::device_array<Neuron> cells;
    const example::device_array<float> weights, currents;

  private:
    // At different potentials, so that they do not all fire together.
    static std::vector<Neuron> resting_cells(int cell_count) {
        std::vector<Neuron> resting;
        for (int cell = 0; cell < cell_count; cell++)
            resting.push_back({-70.0f + float(cell % 17), -14.0f + float(cell % 11)});
        return resting;
    }

    // The groups get the newest models, in order of arrival. Any left over share the last one.
    void assign_models() {
        plugin_slot_list *list = nullptr;
        gpuplug::checked(plugin_list, runtime, "neuron_model", &list);
        models_.clear();
        for (size_t i = 0; i < list->count; i++)
            models_.push_back(list->slots[i]->slot);
        plugin_slot_list_free(list);
        if (models_.empty())
            throw std::runtime_error("no model is loaded");

        std::sort(models_.begin(), models_.end());
        if (models_.size() > groups)
            models_.erase(models_.begin(), models_.end() - groups);
        models_.resize(groups, plugin_slot{models_.back()});

        std::vector<plugin_ref<neuron_model>> model_of;
        for (int cell = 0; cell < count; cell++)
            model_of.push_back(model(group_of(cell)));
        model_of_.write(model_of);
    }

    void step() {
        const Network network{count,
                              cells.data(),
                              model_of_.data(),
                              weights.data(),
                              currents.data(),
                              history_[now_ms_ % 2].data(),
                              history_[(now_ms_ + 1) % 2].data()};
        if (on_gpu())
            gpuplug::launch(step_, gpuplug::grid((count + 255) / 256, 256), network);
        else
            gpuplug::call(runtime, step_on_cpu_, network);
        now_ms_++;
    }

    example::device_array<plugin_ref<neuron_model>> model_of_;
    const example::device_array<History> history_[2];
    std::vector<plugin_slot> models_;
    plugin_kernel *step_ = nullptr;
    plugin_ref<void(const Network &)> step_on_cpu_{};
    int now_ms_ = 0;
};

#endif
