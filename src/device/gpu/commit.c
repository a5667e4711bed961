#include "device/gpu/commit.h"

#include "device/gpu/persistent.h"
#include "device/gpu/placement.h"
#include "device/gpu/specialised.h"
#include "device/gpu/table.h"

#include <builtin.h>
#include <string.h>

// A running kernel could pair the old function with the new parameters.
static gboolean repoints_a_slot(const GArray *live, const GArray *slots) {
    for (guint slot = 0; slot < live->len; slot++) {
        const gp_export *before = g_array_index(live, gp_slot_plan, slot).export;
        const gp_export *after = g_array_index(slots, gp_slot_plan, slot).export;
        if (before && after && before != after)
            return TRUE;
    }
    return FALSE;
}

// A running kernel could follow the old binding to the emptied entry.
static gboolean empties_a_target(const gp_module *module, const GArray *slots) {
    const GArray *live = module->generation.image->slots;
    for (guint slot = 0; slot < live->len; slot++) {
        const plugin_slot target = module->targets[slot];
        if (target && target != slot && !g_array_index(slots, gp_slot_plan, target).export)
            return TRUE;
    }
    return FALSE;
}

static gboolean begin_update(gp_gpu *gpu, const gp_update *update, GError **error) {
    const gp_module *module = gp_live_module(gpu);
    g_auto(gp_context_scope) scope = {0};
    if (!gp_context_enter(&scope, gpu, TRUE, error))
        return FALSE;
    // The table's address is in constant memory, whose changes a running kernel may never see.
    const gboolean grows = !gp_table_has_room(module->table, update->slots);
    gpu->commit_tracked = update->ordered || grows;
    if (gpu->commit_tracked)
        gp_streams_track(gpu);
    if (grows || update->needs_relaunch ||
        repoints_a_slot(module->generation.image->slots, update->slots) ||
        empties_a_target(module, update->slots) ||
        (gpu->commit_tracked && gp_streams_have_untracked(gpu))) {
        gpu->commit_parked = gp_persistent_park(&gpu->device, error);
        if (!gpu->commit_parked)
            return FALSE;
    }
    if (grows)
        gpu->larger_table = gp_table_new(gpu, update->slots, error);
    return (!grows || gpu->larger_table) &&
           (!gpu->commit_tracked || gp_streams_wait_for_untracked(gpu, error));
}

gboolean gp_commit_begin(gp_device *device, const gp_update *update, GError **error) {
    if (!update || begin_update((gp_gpu *)device, update, error))
        return TRUE;
    gp_commit_end(device);
    return FALSE;
}

double gp_commit_end(gp_device *device) {
    gp_gpu *gpu = (gp_gpu *)device;
    g_auto(gp_context_scope) scope = {0};
    // Neither a kernel that keeps running nor the program's own use of an address is ordered after
    // the commit's writes.
    const gboolean waits =
        gpu->addresses_shared || (gp_streams_have_persistent(gpu) && !gp_context_is_parked(gpu));
    if ((waits || gpu->larger_table) && gp_context_enter(&scope, gpu, TRUE, NULL) && waits)
        GP_CU(gpu, NULL, EventSynchronize, gpu->committed);
    gp_table_free(gpu, g_steal_pointer(&gpu->larger_table), TRUE);
    if (gpu->commit_tracked)
        gp_streams_untrack(gpu);
    const double paused = gpu->commit_parked ? gp_persistent_resume(device) : 0;
    gpu->commit_tracked = gpu->commit_parked = FALSE;
    return paused;
}

static gboolean start_anew(gp_gpu *gpu, const gp_placed *placed, const GArray *spans,
                           GError **error) {
    if (!placed->fresh && !gp_spans_cover(spans, placed->definition->size) &&
        !gp_placed_restart(gpu, placed, gpu->stream, error))
        return FALSE;
    for (guint i = 0; spans && i < spans->len; i++) {
        const gp_span *span = &g_array_index(spans, gp_span, i);
        if (!gp_upload(gpu, placed->address + span->offset, g_bytes_get_data(span->bytes, NULL),
                       g_bytes_get_size(span->bytes), gpu->stream, error))
            return FALSE;
    }
    return TRUE;
}

// A pointer that is still as its initialiser left it follows the new initialiser.
static void follow_initialiser(const GArray *before, const gp_placed *placed, GArray *moves) {
    guint next = 0;
    GP_EACH(const gp_filled_pointer, old, before) {
        const gp_filled_pointer *now = (const void *)placed->pointers->data;
        while (next < placed->pointers->len && now[next].offset < old->offset)
            next++;
        gp_word_move move = {placed->address + old->offset, old->value, 0, GP_MOVE_REPLACE};
        if (next < placed->pointers->len && now[next].offset == old->offset)
            move.value = now[next].value;
        else if (placed->definition->data)
            memcpy(&move.value, placed->definition->data + old->offset, sizeof move.value);
        if (move.value != old->value)
            g_array_append_val(moves, move);
    }
}

// A value goes before a restart, that before a carry, and that before a new file's initialiser.
static int precedence(const gp_start *start) {
    return start->assigned ? 2 + (start->spans != NULL) : start->from != NULL;
}

// Several variables can share their storage, as an inline one in two files does.
static const gp_start **choose_starts(const gp_module *module, const gp_handover *handover) {
    const gp_start **chosen = g_new0(const gp_start *, module->placement->storage->len);
    GP_EACH(const gp_start, start, handover->starts) {
        const gp_start **best =
            &chosen[gp_addresses_of_variable(module->generation.image->addresses, start->variable)];
        if (!*best || precedence(start) > precedence(*best))
            *best = start;
    }
    return chosen;
}

// The program's loader has filled these with the addresses of its own module's functions. A managed
// pointer to data is right already, and may have been changed since another device started.
static gboolean replace_pointers(gp_gpu *gpu, const gp_placed *placed, GError **error) {
    GP_EACH(const gp_filled_pointer, pointer, placed->pointers) {
        if (!(pointer->to_program && placed->definition->managed) &&
            !gp_upload(gpu, placed->address + pointer->offset, &pointer->value,
                       sizeof pointer->value, gpu->stream, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean start_storage(gp_gpu *gpu, const gp_placed *placed, const gp_start *start,
                              GArray *moves, GError **error) {
    if (!start) { // a vtable, or another of the compiler's constants
        if (!placed->fresh)
            follow_initialiser(placed->home->pointers, placed, moves);
        return TRUE;
    }
    if (placed->fresh && placed->home && placed->home->adopted &&
        !replace_pointers(gpu, placed, error))
        return FALSE;
    if (!start->from)
        return start_anew(gpu, placed, start->spans, error);
    const gp_placed *from = gp_placed_variable(gp_live_module(gpu), start->from);
    follow_initialiser(from->pointers, placed, moves);
    return from->address == placed->address ||
           GP_CU(gpu, error, MemcpyAsync, placed->address, from->address,
                 MIN(from->definition->size, placed->definition->size), gpu->stream);
}

static gboolean start_variables(gp_gpu *gpu, const gp_module *module, const gp_handover *handover,
                                GError **error) {
    g_autofree const gp_start **starts = choose_starts(module, handover);
    g_autoptr(GArray) moves = g_array_new(FALSE, FALSE, sizeof(gp_word_move));
    const GArray *storage = module->placement->storage;
    for (guint i = 0; i < storage->len; i++) {
        if (!start_storage(gpu, &g_array_index(storage, gp_placed, i), starts[i], moves, error))
            return FALSE;
    }
    return gp_move_words(gpu, module->placement, moves, error);
}

static void mark_published(const gp_module *module) {
    GP_EACH(gp_placed, placed, module->placement->storage) {
        placed->fresh = FALSE;
        if (!placed->home)
            continue;
        placed->home->published = TRUE;
        g_clear_pointer(&placed->home->pointers, g_array_unref);
        placed->home->pointers = g_array_ref(placed->pointers);
    }
}

static gboolean publish_module(gp_gpu *gpu, gp_module *module, const gp_handover *handover,
                               guint *left_behind, GError **error) {
    gp_module *old = gp_live_module(gpu);
    if ((module->preloaded != gpu->warmed && !gp_kernels_preload(gpu, module, error)) ||
        !gp_persistent_can_resume(gpu, module, handover->targets, error) ||
        !gp_table_install(gpu, module, module->table, module->generation.image->slots, handover,
                          error) ||
        !gp_streams_drain(gpu, TRUE, error) || !start_variables(gpu, module, handover, error) ||
        // Constants are copied out of the old module, so it has to last until here.
        (old && !GP_CU(gpu, error, EventRecord, old->drained, gpu->stream)))
        return FALSE;
    gp_specialised_attach(gpu, module);
    if (!gp_streams_note_commit(gpu, error)) {
        gp_specialised_detach(gpu);
        return FALSE;
    }
    mark_published(module);
    gp_streams_untrack(gpu);
    module->generation.number = old ? old->generation.number + 1 : 1;
    *left_behind = old ? gp_captures_alive(gpu, old, TRUE) : 0;
    gp_mutex_lock(&gpu->lock);
    if (old)
        g_ptr_array_add(gpu->retired, old);
    gpu->device.live = &module->generation;
    gp_mutex_unlock(&gpu->lock);
    gp_specialised_sweep(gpu);
    return TRUE;
}

static gboolean write_update(gp_gpu *gpu, const gp_update *update, const gp_handover *handover,
                             GError **error) {
    gp_module *module = gp_live_module(gpu);
    if (gpu->commit_tracked && !gp_streams_drain(gpu, gpu->commit_parked, error))
        return FALSE;
    GP_EACH(const gp_start, start, handover->starts) {
        const gp_placed *placed = gp_placed_variable(module, start->variable);
        if (!gp_streams_await_write(gpu, placed->address, error) ||
            !start_anew(gpu, placed, start->spans, error))
            return FALSE;
    }
    if (!(gpu->larger_table
              ? gp_table_install(gpu, module, gpu->larger_table, update->slots, handover, error)
              : gp_table_update(gpu, module, update->slots, handover, error)))
        return FALSE;
    if (g_steal_pointer(&gpu->larger_table))
        gp_specialised_attach(gpu, module);
    // The change has been made, so if no event can stand for it, it is waited for.
    return gp_streams_note_commit(gpu, NULL) || GP_CU(gpu, error, StreamSynchronize, gpu->stream);
}

static gboolean update_module(gp_gpu *gpu, const gp_update *update, const gp_handover *handover,
                              GError **error) {
    gp_module *module = gp_live_module(gpu);
    gp_image *image = module->generation.image;
    g_autoptr(GArray) before = g_array_ref(image->slots);
    gp_image_set_slots(image, g_array_ref(update->slots));
    const gboolean written =
        (!gpu->commit_parked || gp_persistent_can_resume(gpu, module, handover->targets, error)) &&
        write_update(gpu, update, handover, error);
    if (written)
        module->generation.number++;
    else
        gp_image_set_slots(image, g_steal_pointer(&before));
    return written;
}

gboolean gp_commit_publish(gp_device *device, gp_generation *generation, const gp_update *update,
                           const gp_handover *handover, guint *left_behind, GError **error) {
    gp_gpu *gpu = (gp_gpu *)device;
    g_auto(gp_context_scope) scope = {0};
    *left_behind = 0;
    return gp_context_enter(&scope, gpu, TRUE, error) &&
           (update ? update_module(gpu, update, handover, error)
                   : publish_module(gpu, (gp_module *)generation, handover, left_behind, error));
}
