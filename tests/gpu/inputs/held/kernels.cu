#include "kinds.h"

#include <gpuplug/device.cuh>

PLUGIN_SLOT(rule, float(float));

namespace in_dispatcher {
#include "held.cuh"
}

__global__ void probe_dispatcher(float *value) {
    *value = in_dispatcher::probe(*value);
}

__global__ void apply_rule(float *value) {
    *value = rule(*value);
}
