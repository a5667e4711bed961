// From a model to the image that a device loads.
#ifndef GP_MODEL_PLAN_H
#define GP_MODEL_PLAN_H

#include "model/model.h"
#include "toolchain/link/image.h"

// An image, not yet linked, with each unit's cubin as a part, in the model's order.
gp_image *gp_plan_parts(const gp_model *model);

// Fills in the slots and the stack, from the parts as they then are.
void gp_plan_slots(gp_image *image, const gp_model *model);

// The stack that a recursive plugin gets unless it asks for more.
enum { GP_RECURSION_STACK = 16384 };

#endif
