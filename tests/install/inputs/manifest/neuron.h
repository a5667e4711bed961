#pragma once
#include <gpuplug/device.cuh>

struct Neuron {
    float voltage;
};
PLUGIN_INTERFACE(neuron_model, void(Neuron &, float));
