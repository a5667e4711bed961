// The model of E. M. Izhikevich, "Simple model of spiking neurons" (2003), by Euler's method.
// The recovery variable u follows b * v at the rate a. A spike resets v to c, and adds d to u.
#ifndef IZHIKEVICH_H
#define IZHIKEVICH_H

#include "../neuron.h"

__device__ inline bool izhikevich(Neuron &cell, float current, float a, float b, float c, float d) {
    const float v = cell.v, u = cell.u;
    cell.v += step_ms * (0.04f * v * v + 5.0f * v + 140.0f - u + current);
    cell.u += step_ms * a * (b * v - u);
    if (cell.v < 30.0f)
        return false;
    cell.v = c;
    cell.u += d;
    return true;
}

#endif
