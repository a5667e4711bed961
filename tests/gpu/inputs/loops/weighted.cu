#define SITE 2
#include "model.h"

struct Weight {
    float weight = 2;
};
PLUGIN_PARAMETERS(Weight, weight);

__device__ void weighted(const Weight &p, float &state, float input) {
    state += p.weight * input;
}
PLUGIN_EXPORT(model, weighted);
