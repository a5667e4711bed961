// Chooses the kernel that suits the layout of a call's arrays.
#ifndef GP_ARRAY_CHOOSE_H
#define GP_ARRAY_CHOOSE_H

#include "array/call.h"
#include "array/variant.h"

// It may put the kept axes in another order. The choice depends on classes of extents and strides,
// and not on their values, since each variant costs a compile.
gp_array_variant gp_array_choose(gp_array_call *call);

#endif
