// Eight cell models for the neuron example's interface: a plugin, which the baselines also compile
// ahead of time.
#include "models/izhikevich.h"

__device__ bool regular(Neuron &cell, float current) {
    return izhikevich(cell, current, 0.02f, 0.2f, -65.0f, 8.0f);
}

__device__ bool intrinsic(Neuron &cell, float current) {
    return izhikevich(cell, current, 0.02f, 0.2f, -55.0f, 4.0f);
}

__device__ bool chattering(Neuron &cell, float current) {
    return izhikevich(cell, current, 0.02f, 0.2f, -50.0f, 2.0f);
}

__device__ bool fast(Neuron &cell, float current) {
    return izhikevich(cell, current, 0.1f, 0.2f, -65.0f, 2.0f);
}

__device__ bool low_threshold(Neuron &cell, float current) {
    return izhikevich(cell, current, 0.02f, 0.25f, -65.0f, 2.0f);
}

static __device__ bool move_and_reset(Neuron &cell, float slope, float threshold) {
    cell.v += step_ms * slope;
    const bool fired = cell.v >= threshold;
    if (fired)
        cell.v = -65.0f;
    return fired;
}

__device__ bool linear(Neuron &cell, float current) {
    return move_and_reset(cell, 0.1f * (-65.0f - cell.v) + 0.3f * current, -50.0f);
}

__device__ bool quadratic(Neuron &cell, float current) {
    return move_and_reset(cell, 0.01f * (cell.v + 65.0f) * (cell.v + 50.0f) + 0.2f * current, 0.0f);
}

__device__ bool exponential(Neuron &cell, float current) {
    const float upswing = 2.0f * expf(0.5f * (cell.v + 50.0f));
    return move_and_reset(cell, 0.1f * (-65.0f - cell.v + upswing) + 0.3f * current, -30.0f);
}
