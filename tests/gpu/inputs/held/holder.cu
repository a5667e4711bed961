#include "kinds.h"

namespace in_plugin {
#include "held.cuh"
}

__device__ float holder(float kind) {
    return in_plugin::probe(kind);
}
