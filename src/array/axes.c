#include "array/axes.h"

#include <string.h>

static void copy_axis(const gp_axes *axes, gp_axis *to, const gp_axis *from) {
    memmove(to, from, offsetof(gp_axis, strides) + axes->operands * sizeof *to->strides);
}

gp_axis *gp_axes_add(gp_axes *axes, gint64 extent) {
    gp_axis *axis = &axes->axis[axes->rank++];
    axis->extent = extent;
    memset(axis->strides, 0, axes->operands * sizeof *axis->strides);
    return axis;
}

gint64 gp_axes_count(const gp_axes *axes) {
    gint64 count = 1;
    for (guint i = 0; i < axes->rank; i++)
        count *= axes->axis[i].extent;
    return count;
}

void gp_axes_move(gp_axes *axes, guint from, guint to) {
    gp_axis moved;
    copy_axis(axes, &moved, &axes->axis[from]);
    for (; from > to; from--)
        copy_axis(axes, &axes->axis[from], &axes->axis[from - 1]);
    copy_axis(axes, &axes->axis[to], &moved);
}

// An axis along which the operand does not move comes last.
static guint64 distance(const gp_axis *axis, guint operand) {
    return (guint64)ABS(axis->strides[operand]) - 1;
}

void gp_axes_sort(gp_axes *axes, guint operand) {
    for (guint from = 1; from < axes->rank; from++) {
        guint to = from;
        while (to && distance(&axes->axis[to - 1], operand) > distance(&axes->axis[from], operand))
            to--;
        if (to != from)
            gp_axes_move(axes, from, to);
    }
}

static gboolean continues(const gp_axes *axes, const gp_axis *inner, const gp_axis *outer) {
    for (guint i = 0; i < axes->operands; i++) {
        if (outer->strides[i] != inner->strides[i] * inner->extent)
            return FALSE;
    }
    return TRUE;
}

void gp_axes_collapse(gp_axes *axes) {
    guint kept = 0;
    for (const gp_axis *axis = axes->axis; axis < axes->axis + axes->rank; axis++) {
        if (axis->extent == 1)
            continue;
        if (kept && continues(axes, &axes->axis[kept - 1], axis))
            axes->axis[kept - 1].extent *= axis->extent;
        else
            copy_axis(axes, &axes->axis[kept++], axis);
    }
    axes->rank = kept;
    if (!kept)
        gp_axes_add(axes, 1);
}

guint64 gp_axes_reach(const gp_axes *axes, guint operand) {
    guint64 reach = 0;
    for (const gp_axis *axis = axes->axis; axis < axes->axis + axes->rank; axis++)
        reach += (guint64)ABS(axis->strides[operand]) * (guint64)MAX(axis->extent - 1, 0);
    return reach;
}
