// From a call to the launches that carry it out on a GPU. It touches no device.
#ifndef GP_ARRAY_PLAN_H
#define GP_ARRAY_PLAN_H

#include "array/call.h"
#include "array/variant.h"

// A long reduction leaves partial results, which a second pass folds.
enum { GP_MOST_PASSES = 2 };

typedef struct gp_array_pass {
    gp_array_variant variant;
    unsigned grid[2];
    guint64 *parameters; // the kernel's one argument
    guint64 *partials;   // the word of it that has their address, if there are two passes
} gp_array_pass;

typedef struct gp_array_plan {
    guint count;
    gp_array_pass passes[GP_MOST_PASSES];
    size_t partial_bytes;
} gp_array_plan;

// For a call whose outputs have elements. Its axes are changed.
void gp_array_plan_init(gp_array_plan *plan, gp_array_call *call);
void gp_array_plan_clear(gp_array_plan *plan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gp_array_plan, gp_array_plan_clear)

// The memory must be aligned for any type.
void gp_array_plan_place_partials(const gp_array_plan *plan, guint64 address);

#endif
