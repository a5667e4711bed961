// From a model to the image that a device loads.
#ifndef GP_MODEL_PLAN_H
#define GP_MODEL_PLAN_H

#include "model/model.h"
#include "toolchain/link/image.h"

// An image, not yet linked, with each unit's cubin as a part, in the model's order.
gp_image *gp_plan_parts(const gp_model *model);

// Fills in the rest once it is linked, and checks that a load would find all that it needs. A
// failure may set `culprit`.
gboolean gp_plan_finish(gp_image *image, const gp_model *model, const gp_source **culprit,
                        GError **error);

// The gp_slot_plans for a model whose units have the same objects as the image's parts.
GArray *gp_plan_slots(const gp_image *image, const gp_model *model);

// The stack that a recursive plugin gets unless it asks for more.
enum { GP_RECURSION_STACK = 16384 };

#endif
