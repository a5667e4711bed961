#include "array/plan.h"

#include "array/choose.h"

#include <builtin.h>
#include <string.h>

enum {
    WARPS = GP_ARRAY_REDUCE_THREADS / GP_ARRAY_WARP,
    SOME_BLOCKS = 2048, // fill any GPU, so that more are not worth a second pass
    MOST_SEGMENTS = 16384,
    SHORTEST_SLICE = 32, // that pays for being folded with the others
    FEW_STEPS = 4,       // of one thread's loop, which take less time than a launch
};

static guint64 divide_up(guint64 a, guint64 b) {
    return (a + b - 1) / b;
}

// Of the least power of two that is not below `n`.
static unsigned logarithm(guint64 n) {
    return n > 1 ? g_bit_storage(n - 1) : 0;
}

// A launch's blocks, before they are narrowed to what the driver takes.
typedef struct grid {
    guint64 blocks, segments;
} grid;

static grid cut_in_order(const gp_array_form *form, const gp_array_work *work) {
    return (grid){
        divide_up(work->kept, (guint64)GP_ARRAY_MAP_THREADS * form->width * form->packets), 1};
}

static grid cut_in_tiles(gp_axes *axes, gp_array_work *work) {
    work->columns = (guint64)axes->axis[0].extent;
    work->rows = (guint64)axes->axis[1].extent;
    axes->axis[0].extent = (gint64)divide_up(work->columns, GP_ARRAY_TILE);
    axes->axis[1].extent = (gint64)divide_up(work->rows, GP_ARRAY_TILE);
    return (grid){(guint64)gp_axes_count(axes), 1};
}

static grid cut_along(const gp_array_form *form, gboolean last, gp_array_work *work) {
    const guint64 tile = (guint64)GP_ARRAY_WARP * form->packets * form->width;
    const guint64 tiles = divide_up(work->reduced, tile);
    const guint64 in_one_block = divide_up(tiles, WARPS);
    const double share = (double)tiles * (double)work->kept / (WARPS * GP_REDUCE_ENOUGH_BLOCKS);
    guint64 each = (guint64)CLAMP(share, 1, GP_REDUCE_MOST_TILES);
    if (last || in_one_block <= FEW_STEPS || work->kept >= SOME_BLOCKS)
        each = MAX(each, in_one_block);
    each = MAX(each, divide_up(in_one_block, MOST_SEGMENTS));
    work->span = each * tile;
    const guint64 spans = divide_up(tiles, each);
    work->shift = logarithm(MIN(spans, WARPS));
    return (grid){divide_up(work->kept << work->shift, WARPS), divide_up(spans, WARPS)};
}

static grid cut_across(const gp_array_variant *variant, gboolean last, gp_array_work *work) {
    const guint64 packets = work->kept / variant->form.width;
    work->shift = logarithm(MIN(packets, GP_ARRAY_WARP));
    guint64 slices = gp_array_variant_threads(variant) >> work->shift;
    // Slices that would have little to do become columns.
    while (slices > 1 &&
           work->reduced <
               slices * (packets >> work->shift >= GP_REDUCE_ENOUGH_BLOCKS ? SHORTEST_SLICE : 2)) {
        slices /= 2;
        work->shift++;
    }
    const guint64 blocks = divide_up(packets, G_GUINT64_CONSTANT(1) << work->shift);
    const guint64 segments = last || blocks >= SOME_BLOCKS
                                 ? 1
                                 : CLAMP(work->reduced / (slices * SHORTEST_SLICE), 1,
                                         (guint64)2 * GP_REDUCE_ENOUGH_BLOCKS / blocks);
    work->span = MAX(1, divide_up(work->reduced, segments * slices));
    return (grid){blocks, MAX(1, divide_up(work->reduced, work->span * slices))};
}

static guint64 *write_axes(guint64 *to, const gp_axes *axes) {
    for (const gp_axis *axis = axes->axis; axis < axes->axis + axes->rank; axis++) {
        gp_array_extent extent = {.count = (guint64)axis->extent};
        // A kernel never divides by the last extent, and with a large one it has 64-bit offsets.
        if (axis + 1 < axes->axis + axes->rank && axis->extent && axis->extent <= G_MAXINT32) {
            extent.shift = logarithm(extent.count);
            const guint64 excess = (G_GUINT64_CONSTANT(1) << extent.shift) - extent.count;
            extent.multiplier = (unsigned)((excess << 32) / extent.count + 1);
        }
        memcpy(to, &extent, sizeof extent);
        to += sizeof extent / sizeof *to;
        memcpy(to, axis->strides, axes->operands * sizeof *to);
        to += axes->operands;
    }
    return to;
}

// `partials` is the operand that may stand for those.
static void write_parameters(gp_array_pass *pass, const gp_array_call *call,
                             const gp_array_work *work, guint partials) {
    const gp_array_variant *variant = &pass->variant;
    size_t words = sizeof *work / sizeof(guint64) + gp_array_initial_words(variant) +
                   (call->kept.rank + call->reduced.rank) *
                       (sizeof(gp_array_extent) / sizeof(guint64) + call->count);
    for (guint i = 0; i < call->count; i++)
        words += gp_array_cell_words(variant, i);
    guint64 *to = pass->parameters = g_new0(guint64, words);
    memcpy(to, work, sizeof *work);
    to += sizeof *work / sizeof *to;
    for (guint i = 0; i < call->count; to += gp_array_cell_words(variant, i++)) {
        const gp_operand *operand = &call->operands[i];
        if (operand->scalar)
            memcpy(to, operand->data, operand->element->shown.size);
        else
            *to = (uintptr_t)operand->data;
        if (i == partials)
            pass->partials = to;
    }
    if (work->has_initial)
        memcpy(to, call->initial.data, call->initial.element->shown.size);
    write_axes(write_axes(to + gp_array_initial_words(variant), &call->kept), &call->reduced);
}

// Returns the call that folds the segments' results, and has `first` write those. They lie so that
// the second pass reads them side by side, and whole, with offsets far below 2^31.
static gp_array_call *split_off_second(gp_array_call *first, gboolean along, gint64 segments,
                                       gp_array_work *work) {
    const guint output = first->count - 1;
    gp_array_call *second = g_new(gp_array_call, 1);
    second->function = first->function;
    second->transform = (gp_array_function){0};
    second->reduces = TRUE;
    second->update = FALSE;
    second->count = 2;
    second->leader = 0;
    second->operands[0] =
        (gp_operand){.element = first->operands[output].element, .role = GP_ROLE_INPUT};
    second->operands[1] = first->operands[output];
    second->initial = first->initial;
    gp_axes_init(&second->kept, second->count);
    gp_axes_init(&second->reduced, second->count);
    gint64 stride = along ? segments : 1;
    for (gp_axis *axis = first->kept.axis; axis < first->kept.axis + first->kept.rank; axis++) {
        gp_axis *same = gp_axes_add(&second->kept, axis->extent);
        same->strides[1] = axis->strides[output];
        same->strides[0] = axis->strides[output] = stride;
        stride *= axis->extent;
    }
    gp_axes_collapse(&second->kept);
    work->segment_stride = along ? 1 : stride;
    work->has_initial = FALSE;
    gp_axes_add(&second->reduced, segments)->strides[0] = work->segment_stride;
    return second;
}

static void add_passes(gp_array_plan *plan, gp_array_call *call) {
    const gboolean last = plan->count + 1 == GP_MOST_PASSES;
    gp_array_pass *pass = &plan->passes[plan->count++];
    *pass = (gp_array_pass){.variant = gp_array_choose(call)};
    const gp_array_form *form = &pass->variant.form;
    gp_array_work work = {.slots = {call->function.slot, call->transform.slot},
                          .kept = (guint64)gp_axes_count(&call->kept),
                          .reduced = (guint64)gp_axes_count(&call->reduced),
                          .has_initial = call->initial.data != NULL};
    const grid cut = form->method == GP_MAP_IN_ORDER   ? cut_in_order(form, &work)
                     : form->method == GP_MAP_IN_TILES ? cut_in_tiles(&call->kept, &work)
                     : form->method == GP_REDUCE_ALONG ? cut_along(form, last, &work)
                                                       : cut_across(&pass->variant, last, &work);
    pass->grid[0] = (unsigned)MIN(cut.blocks, G_MAXUINT);
    pass->grid[1] = (unsigned)cut.segments;
    g_autofree gp_array_call *second =
        cut.segments > 1
            ? split_off_second(call, form->method == GP_REDUCE_ALONG, (gint64)cut.segments, &work)
            : NULL;
    write_parameters(pass, call, &work, second ? call->count - 1 : 0);
    if (second) {
        plan->partial_bytes = work.kept * cut.segments * second->operands[0].element->shown.size;
        add_passes(plan, second);
    }
}

void gp_array_plan_init(gp_array_plan *plan, gp_array_call *call) {
    plan->count = 0;
    plan->partial_bytes = 0;
    add_passes(plan, call);
}

void gp_array_plan_clear(gp_array_plan *plan) {
    for (guint i = 0; i < plan->count; i++)
        g_free(plan->passes[i].parameters);
}

void gp_array_plan_place_partials(const gp_array_plan *plan, guint64 address) {
    for (guint i = 0; i < plan->count; i++)
        *plan->passes[i].partials = address;
}
