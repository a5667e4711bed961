#ifndef FILTER_H
#define FILTER_H

#include <gpuplug/device.cuh>

struct Filter {
    plugin_ref<float(float)> response; // the same value for the host and for the device
    float input, output;
};

#endif
