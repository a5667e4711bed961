// Links a model with its marked slots inlined.
#ifndef GP_TRANSACTION_INLINING_H
#define GP_TRANSACTION_INLINING_H

#include "model/model.h"
#include "toolchain/link/image.h"

// Sets `pinned` or `reason` on each marked slot of `draft`. NULL if none is pinned.
gp_image *gp_inline_slots(const gp_toolchain *toolchain, gp_model *draft);

#endif
