// The axes over which an operation runs, with each operand's step along each.
#ifndef GP_ARRAY_AXES_H
#define GP_ARRAY_AXES_H

#include "array/signature.h"

typedef struct gp_axis {
    gint64 extent;
    gint64 strides[GP_MOST_OPERANDS]; // in elements
} gp_axis;

// Only what `rank` and `operands` cover is ever read or written, since the whole is large.
typedef struct gp_axes {
    guint rank, operands;
    gp_axis axis[PLUGIN_MAX_AXES]; // the fastest first
} gp_axes;

static inline void gp_axes_init(gp_axes *axes, guint operands) {
    axes->rank = 0;
    axes->operands = operands;
}

// Adds a slowest axis, whose strides are zero.
gp_axis *gp_axes_add(gp_axes *axes, gint64 extent);

gint64 gp_axes_count(const gp_axes *axes);

// Moves an axis to a faster place.
void gp_axes_move(gp_axes *axes, guint from, guint to);

// Puts the axes in the order in which an operand lies in memory.
void gp_axes_sort(gp_axes *axes, guint operand);

// Joins neighbours that every operand runs through evenly. It keeps the order of the elements, and
// leaves at least one axis.
void gp_axes_collapse(gp_axes *axes);

// How many elements from its first an operand reaches, in both directions together.
guint64 gp_axes_reach(const gp_axes *axes, guint operand);

#endif
