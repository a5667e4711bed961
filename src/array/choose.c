#include "array/choose.h"

enum {
    MOST_PACKETS = 8,
    MOST_CALLS = 32,       // that are unrolled in one step of a thread
    USUAL_CALLS = 16,      // the same, where the bytes in flight allow
    BYTES_IN_FLIGHT = 64,  // for a thread, which is enough at half occupancy
    MOST_TOTAL_BYTES = 64, // of one packet's totals
    MOST_TILED_BYTES = 32, // of one element's inputs, of which a thread holds eight
    SHORTEST_TILED = 16,   // side of an array
    SHORTEST_ALONG = 64,   // reduction that keeps a warp busy
};

static gboolean is_in_memory(const gp_operand *operand) {
    return (operand->role == GP_ROLE_INPUT && !operand->scalar) || operand->role == GP_ROLE_OUTPUT;
}

static gboolean is_loaded(const gp_array_call *call, const gp_operand *operand) {
    return is_in_memory(operand) && (operand->role == GP_ROLE_INPUT || call->update);
}

// A reduction's output is written an element at a time.
static gboolean is_in_packets(const gp_array_call *call, const gp_operand *operand) {
    return is_in_memory(operand) && (operand->role == GP_ROLE_INPUT || !call->reduces);
}

static size_t loaded_bytes(const gp_array_call *call) {
    size_t bytes = 0;
    for (guint i = 0; i < call->count; i++)
        bytes += is_loaded(call, &call->operands[i]) ? call->operands[i].element->shown.size : 0;
    return bytes;
}

// Threads past the end form positions too, so there is room to spare.
static gboolean needs_wide_offsets(const gp_array_call *call) {
    const gint64 most = G_MAXINT32 - (1 << 20);
    gboolean wide = gp_axes_count(&call->kept) > most || gp_axes_count(&call->reduced) > most;
    for (guint i = 0; i < call->count; i++)
        wide |= gp_axes_reach(&call->kept, i) + gp_axes_reach(&call->reduced, i) > G_MAXINT32;
    return wide;
}

static guint widest_packet(const gp_array_call *call) {
    size_t largest = 1;
    for (guint i = 0; i < call->count; i++) {
        const gp_operand *operand = &call->operands[i];
        const size_t size = is_in_packets(call, operand) ? operand->element->shown.size : 1;
        if (size & (size - 1) || size >= GP_ARRAY_PACKET_BYTES)
            return 1;
        largest = MAX(largest, size);
    }
    return (guint)(GP_ARRAY_PACKET_BYTES / largest);
}

static gboolean strides_keep_packets(const gp_axes *axes, const gp_axis *inner, guint operand,
                                     guint width) {
    for (const gp_axis *axis = axes->axis; axis < axes->axis + axes->rank; axis++) {
        if (axis != inner && (guint64)axis->strides[operand] & (width - 1))
            return FALSE;
    }
    return TRUE;
}

static gp_array_access access_of(const gp_array_call *call, guint number, const gp_axis *inner,
                                 guint width) {
    const gp_operand *operand = &call->operands[number];
    if (!is_in_memory(operand))
        return operand->scalar                  ? GP_ACCESS_SCALAR
               : operand->role == GP_ROLE_INDEX ? GP_ACCESS_INDEX
                                                : GP_ACCESS_NONE;
    if (width == 1 || !is_in_packets(call, operand))
        return GP_ACCESS_STRIDED;
    if (inner->strides[number] == 0 && operand->role == GP_ROLE_INPUT)
        return GP_ACCESS_REPEATED;
    const gboolean aligned =
        !((uintptr_t)operand->data & (width * operand->element->shown.size - 1)) &&
        strides_keep_packets(&call->kept, inner, number, width) &&
        strides_keep_packets(&call->reduced, inner, number, width);
    return aligned && inner->strides[number] == 1 ? GP_ACCESS_PACKED : GP_ACCESS_STRIDED;
}

// Packets lie along the first of `axes`. They pay only if the leader moves in whole ones.
static void choose_accesses(const gp_array_call *call, const gp_axes *axes, guint width,
                            gp_array_form *form) {
    const gboolean may_be_ragged = axes->rank == 1 && form->method != GP_REDUCE_ACROSS;
    if ((!may_be_ragged && (guint64)axes->axis->extent & (width - 1)) ||
        access_of(call, call->leader, axes->axis, width) != GP_ACCESS_PACKED)
        width = 1;
    form->width = (guint8)width;
    for (guint i = 0; i < call->count; i++)
        form->access[i] = (guint8)access_of(call, i, axes->axis, width);
}

// The axis along which an input lies, if tiles would help it; or else 0.
static guint transposed_axis(const gp_array_call *call, guint number) {
    const gp_axis *axes = call->kept.axis;
    if (call->operands[number].role != GP_ROLE_INPUT || ABS(axes->strides[number]) <= 1)
        return 0;
    for (guint i = 1; i < call->kept.rank; i++) {
        if (ABS(axes[i].strides[number]) == 1 && axes[i].extent >= SHORTEST_TILED)
            return i;
    }
    return 0;
}

static gboolean choose_tiles(gp_array_call *call, gp_array_form *form) {
    guint second = 0;
    for (guint i = 0; !second && i < call->count; i++)
        second = transposed_axis(call, i);
    if (!second || call->kept.axis->extent < SHORTEST_TILED ||
        loaded_bytes(call) > MOST_TILED_BYTES)
        return FALSE;
    gp_axes_move(&call->kept, second, 1);
    form->method = GP_MAP_IN_TILES;
    form->packets = GP_ARRAY_TILE * GP_ARRAY_WARP / GP_ARRAY_MAP_THREADS;
    choose_accesses(call, &call->kept, 1, form);
    for (guint i = 0; i < call->count; i++) {
        if (transposed_axis(call, i) == 1)
            form->access[i] = GP_ACCESS_TILED;
    }
    return TRUE;
}

static void choose_map(gp_array_call *call, gp_array_form *form) {
    if (choose_tiles(call, form))
        return;
    form->method = GP_MAP_IN_ORDER;
    choose_accesses(call, &call->kept, widest_packet(call), form);
    size_t bytes = 0; // of one packet; a repeated element is nearly always in the cache
    for (guint i = 0; i < call->count; i++) {
        if (is_loaded(call, &call->operands[i]) && form->access[i] != GP_ACCESS_REPEATED)
            bytes += form->width * call->operands[i].element->shown.size;
    }
    form->packets = 1;
    while (form->packets * bytes < BYTES_IN_FLIGHT && form->packets < MOST_PACKETS &&
           (form->packets == 1 || form->packets * form->width < USUAL_CALLS))
        form->packets *= 2;
}

static gboolean lies_along_reduced(const gp_array_call *call) {
    const gint64 kept = ABS(call->kept.axis->strides[call->leader]);
    return gp_axes_count(&call->reduced) >= SHORTEST_ALONG &&
           (!kept || ABS(call->reduced.axis->strides[call->leader]) <= kept);
}

static void choose_reduction(const gp_array_call *call, gp_array_form *form) {
    const gboolean along = lies_along_reduced(call);
    const size_t total = call->operands[call->count - 1].element->shown.size;
    guint width = widest_packet(call);
    while (!along && width > 1 && width * total > MOST_TOTAL_BYTES)
        width /= 2;
    form->method = along ? GP_REDUCE_ALONG : GP_REDUCE_ACROSS;
    choose_accesses(call, along ? &call->reduced : &call->kept, width, form);
    // Along, a thread also holds a total for each of its packets.
    const size_t bytes = MAX(form->width * loaded_bytes(call), along ? total : 0);
    form->packets = MOST_PACKETS;
    while (form->packets > 1 &&
           (form->packets * bytes > BYTES_IN_FLIGHT || form->packets * form->width > MOST_CALLS))
        form->packets /= 2;
}

gp_array_variant gp_array_choose(gp_array_call *call) {
    gp_array_variant variant = {call->function.signature,
                                call->transform.signature,
                                {.wide = (guint8)needs_wide_offsets(call),
                                 .update = (guint8)call->update,
                                 .kept_rank = (guint8)call->kept.rank,
                                 .reduced_rank = (guint8)call->reduced.rank,
                                 .operands = (guint8)call->count}};
    if (call->reduces)
        choose_reduction(call, &variant.form);
    else
        choose_map(call, &variant.form);
    return variant;
}
