#include "array/twin.h"

#include <string.h>

// A place among some axes, as each operand's distance in elements from its first.
typedef struct cursor {
    const gp_axes *axes;
    gint64 at[PLUGIN_MAX_AXES];
    gint64 offsets[GP_MOST_OPERANDS];
} cursor;

// After the last place it is back at the first, and gives FALSE.
static gboolean advance(cursor *c) {
    for (guint i = 0; i < c->axes->rank; i++) {
        const gp_axis *axis = &c->axes->axis[i];
        const gboolean within = ++c->at[i] < axis->extent;
        const gint64 steps = within ? 1 : 1 - axis->extent;
        for (guint j = 0; j < c->axes->operands; j++)
            c->offsets[j] += steps * axis->strides[j];
        if (within)
            return TRUE;
        c->at[i] = 0;
    }
    return FALSE;
}

// The function sees copies, as it does on a GPU, so an output may be one of the inputs.
typedef struct cell {
    _Alignas(GP_LARGEST_ELEMENT) char bytes[GP_LARGEST_ELEMENT];
} cell;

typedef struct run {
    const gp_array_call *call;
    cursor kept, reduced;
    void *places[GP_MOST_OPERANDS];
    cell cells[GP_MOST_OPERANDS];
} run;

// The usual sizes take one move, and no call.
static void copy(void *to, const void *from, size_t size) {
    if (size == sizeof(guint32))
        memcpy(to, from, sizeof(guint32));
    else if (size == sizeof(guint64))
        memcpy(to, from, sizeof(guint64));
    else
        memcpy(to, from, size);
}

static size_t size_of(const run *r, guint operand) {
    return r->call->operands[operand].element->shown.size;
}

static gint64 offset_of(const run *r, guint operand) {
    return r->kept.offsets[operand] + r->reduced.offsets[operand];
}

static char *address_of(const run *r, guint operand) {
    return r->call->operands[operand].data + offset_of(r, operand) * (gint64)size_of(r, operand);
}

static void load_arguments(run *r) {
    for (guint i = 0; i + 1 < r->call->count; i++) {
        const gp_role role = r->call->operands[i].role;
        if (role == GP_ROLE_INDEX)
            copy(r->places[i], &(gint64){offset_of(r, i)}, sizeof(gint64));
        else if (role == GP_ROLE_INPUT || r->call->update)
            copy(r->places[i], address_of(r, i), size_of(r, i));
        else
            memset(r->places[i], 0, size_of(r, i));
    }
}

static void apply(const gp_twin_callee *callee, void *const *arguments, void *result, size_t size) {
    if (callee->apply)
        callee->apply(callee->call, callee->parameters, arguments, result);
    else
        memset(result, 0, size);
}

static void map_one(run *r, const gp_twin_callee *function) {
    const guint result = r->call->count - 1;
    load_arguments(r);
    apply(function, r->places, r->places[result],
          r->call->operands[result].element ? size_of(r, result) : 0);
    for (guint i = 0; i <= result; i++) {
        if (r->call->operands[i].role == GP_ROLE_OUTPUT)
            copy(address_of(r, i), r->places[i], size_of(r, i));
    }
}

static void fold_into(const gp_twin_callee *function, cell *total, void *next, size_t size) {
    cell result;
    apply(function, (void *const[]){total, next}, &result, size);
    copy(total, &result, size);
}

// Folds the next `count` elements as a balanced tree. A running total of floats would stop growing
// where a GPU's partial sums do not.
static void fold(run *r, const gp_twin_callee *function, const gp_twin_callee *transform,
                 gint64 count, cell *total) {
    const size_t size = size_of(r, r->call->count - 1);
    if (count > 1) {
        cell later;
        fold(r, function, transform, count / 2, total);
        fold(r, function, transform, count - count / 2, &later);
        fold_into(function, total, &later, size);
        return;
    }
    load_arguments(r);
    if (r->call->transform.signature)
        apply(transform, r->places, total, size);
    else
        copy(total, r->places[0], size);
    advance(&r->reduced);
}

static void reduce_one(run *r, const gp_twin_callee *function, const gp_twin_callee *transform) {
    const guint output = r->call->count - 1;
    const gint64 count = gp_axes_count(&r->call->reduced);
    const char *initial = r->call->initial.data;
    cell total;
    cell elements;
    if (initial)
        copy(&total, initial, size_of(r, output));
    if (count)
        fold(r, function, transform, count, initial ? &elements : &total);
    if (count && initial)
        fold_into(function, &total, &elements, size_of(r, output));
    copy(address_of(r, output), &total, size_of(r, output));
}

void gp_array_run_on_twin(const gp_array_call *call, const gp_twin_callee *function,
                          const gp_twin_callee *transform) {
    if (!gp_axes_count(&call->kept))
        return;
    run r;
    r.call = call;
    r.kept = (cursor){.axes = &call->kept};
    r.reduced = (cursor){.axes = &call->reduced};
    for (guint i = 0; i < GP_MOST_OPERANDS; i++)
        r.places[i] = &r.cells[i];
    do {
        if (call->reduces)
            reduce_one(&r, function, transform);
        else
            map_one(&r, function);
    } while (advance(&r.kept));
}
