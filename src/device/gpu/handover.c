#include "device/gpu/handover.h"

#include "device/gpu/persistent.h"

#include <builtin.h>
#include <string.h>

static const gp_module_variable *find(const gp_module *module, gp_place place) {
    return g_hash_table_lookup(module->variables, place.variable);
}

// A copy from pageable memory has taken its bytes when the call returns.
static gboolean upload(gp_gpu *gpu, CUdeviceptr to, const void *from, size_t size, CUstream stream,
                       GError **error) {
    return GP_CU(gpu, error, MemcpyAsync, to, gp_address_of(from), size, stream);
}

static void add_move(gp_module *module, CUdeviceptr from, CUdeviceptr to, guint64 unless) {
    const gp_word_move move = {from, to, unless};
    g_array_append_val(module->moves, move);
}

// The functions' addresses never visit the host: the device moves each from its pointer symbol.
static guint8 *write_table(gp_module *module, const gp_handover *handover) {
    const GArray *slots = module->generation.image->slots;
    guint8 *memory = g_malloc0(module->parameter_offsets[slots->len]);
    for (guint slot = 0; slot < slots->len; slot++) {
        const gp_slot_plan *plan = &g_array_index(slots, gp_slot_plan, slot);
        gpuplug_entry entry = {.type = plan->type, .target = handover->targets[slot]};
        const CUdeviceptr address = module->memory + slot * sizeof entry;
        module->targets[slot] = entry.target;
        if (plan->export)
            add_move(module, module->records[slot], address + offsetof(gpuplug_entry, call), 0);
        if (plan->export && plan->export->loop_type) {
            entry.loop_type = plan->export->loop_type;
            add_move(module, module->records[slot] + sizeof(guint64),
                     address + offsetof(gpuplug_entry, loop), 0);
        }
        GBytes *parameters = handover->parameters[slot];
        if (parameters) {
            entry.parameters = module->memory + module->parameter_offsets[slot];
            memcpy(memory + module->parameter_offsets[slot], g_bytes_get_data(parameters, NULL),
                   g_bytes_get_size(parameters));
        }
        memcpy(memory + slot * sizeof entry, &entry, sizeof entry);
    }
    return memory;
}

static gboolean has_pointer_at(const gp_variable *variable, size_t offset) {
    for (guint i = 0; variable->pointers && i < variable->pointers->len; i++) {
        if (g_array_index(variable->pointers, gp_relocation, i).offset == offset)
            return TRUE;
    }
    return FALSE;
}

// A word that the loader filled points into the old module. It is carried only if it has been
// overwritten since; otherwise the new module's own initial value stays.
static gboolean carry(gp_gpu *gpu, gp_module *module, const gp_carry *what, GError **error) {
    const gp_module_variable *from = find(gp_live_module(gpu), what->from);
    const CUdeviceptr to = find(module, what->to)->address;
    const gp_variable *variable = what->from.variable;
    size_t done = 0;
    for (guint i = 0; i <= (variable->pointers ? variable->pointers->len : 0); i++) {
        const gboolean last = !variable->pointers || i == variable->pointers->len;
        const size_t end = last ? variable->shape.size
                                : g_array_index(variable->pointers, gp_relocation, i).offset;
        if (end > done && !GP_CU(gpu, error, MemcpyAsync, to + done, from->address + done,
                                 end - done, gpu->stream))
            return FALSE;
        if (!last && has_pointer_at(what->to.variable, end))
            add_move(module, from->address + end, to + end, from->pointers[i]);
        done = end + sizeof(guint64);
    }
    return TRUE;
}

static gboolean run_moves(gp_gpu *gpu, const gp_module *module, GError **error) {
    CUdeviceptr moves =
        module->memory + module->parameter_offsets[module->generation.image->slots->len];
    unsigned count = module->moves->len;
    const CUlaunchConfig config = {
        .gridDimX = (count + GP_BLOCK_THREADS - 1) / GP_BLOCK_THREADS,
        .gridDimY = 1,
        .gridDimZ = 1,
        .blockDimX = GP_BLOCK_THREADS,
        .blockDimY = 1,
        .blockDimZ = 1,
        .hStream = gpu->stream,
    };
    return !count || (upload(gpu, moves, module->moves->data, count * sizeof(gp_word_move),
                             gpu->stream, error) &&
                      GP_CU(gpu, error, LaunchKernelEx, &config, module->move_words,
                            (void *[]){&moves, &count}, NULL));
}

static gboolean fill(gp_gpu *gpu, gp_module *module, const gp_handover *handover, GError **error) {
    g_autofree guint8 *table = write_table(module, handover);
    if (!upload(gpu, module->memory, table,
                module->parameter_offsets[module->generation.image->slots->len], gpu->stream,
                error))
        return FALSE;
    GP_EACH(const gp_preset, preset, handover->presets) {
        if (!upload(gpu, find(module, preset->place)->address,
                    g_bytes_get_data(preset->bytes, NULL), g_bytes_get_size(preset->bytes),
                    gpu->stream, error))
            return FALSE;
    }
    if (!gp_streams_drain(gpu, error))
        return FALSE;
    GP_EACH(const gp_carry, what, handover->carries) {
        if (!carry(gpu, module, what, error))
            return FALSE;
    }
    return run_moves(gpu, module, error);
}

gboolean gp_handover_publish(gp_device *device, gp_generation *generation,
                             const gp_handover *handover, guint *left_behind, GError **error) {
    gp_gpu *gpu = (gp_gpu *)device;
    gp_module *old = gp_live_module(gpu);
    gp_module *module = (gp_module *)generation;
    g_auto(gp_context_scope) scope = {0};
    if (!gp_context_enter(&scope, gpu, TRUE, error))
        return FALSE;
    if ((module->preloaded != gpu->warmed && !gp_kernels_preload(gpu, module, error)) ||
        !gp_persistent_can_resume(gpu, module, handover->targets, error) ||
        !fill(gpu, module, handover, error) ||
        !GP_CU(gpu, error, EventRecord, module->ready, gpu->stream) ||
        (old && !GP_CU(gpu, error, EventRecord, old->drained, gpu->stream))) {
        gpu->cu.EventRecord(module->drained, gpu->stream); // some copies may be on their way
        return FALSE;
    }
    generation->number = old ? old->generation.number + 1 : 1;
    *left_behind = old ? gp_captures_alive(gpu, old, TRUE) : 0;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&gpu->lock);
    if (old)
        g_ptr_array_add(gpu->retired, old);
    device->live = generation;
    return TRUE;
}

static gboolean restore(gp_gpu *gpu, const gp_submission *submission, gp_place place,
                        GError **error) {
    const gp_variable *variable = place.variable;
    const gp_module_variable *loaded = find(submission->module, place);
    g_autofree guint8 *bytes = variable->initial
                                   ? g_memdup2(variable->initial, variable->shape.size)
                                   : g_malloc0(variable->shape.size);
    for (guint i = 0; variable->pointers && i < variable->pointers->len; i++)
        memcpy(bytes + g_array_index(variable->pointers, gp_relocation, i).offset,
               &loaded->pointers[i], sizeof(guint64));
    return upload(gpu, loaded->address, bytes, variable->shape.size, submission->stream, error);
}

// A stream's own write is quicker than a copy, but a platform may lack it.
static gboolean write_word(gp_submission *submission, CUdeviceptr to, guint32 word,
                           GError **error) {
    gp_gpu *gpu = submission->scope.gpu;
    const CUresult result = gpu->cu.StreamWriteValue32(submission->stream, to, word, 0);
    if (result != CUDA_ERROR_NOT_SUPPORTED)
        return gp_gpu_check(gpu, result, "cuStreamWriteValue32", error);
    return gp_relax_capture_mode(&submission->scope, error) &&
           upload(gpu, to, &word, sizeof word, submission->stream, error);
}

gboolean gp_handover_patch(gp_device *device, const gp_patch *patch, plugin_stream stream,
                           GError **error) {
    gp_gpu *gpu = (gp_gpu *)device;
    const gboolean rebind = !patch->place.variable && !patch->bytes;
    g_auto(gp_submission) submission = {0};
    if (!gp_submission_begin_uncaptured(&submission, gpu, stream,
                                        rebind ? "a rebind" : "setting a value", error))
        return FALSE;
    gp_module *module = submission.module;
    if (rebind) {
        const CUdeviceptr target =
            module->memory + patch->slot * sizeof(gpuplug_entry) + offsetof(gpuplug_entry, target);
        if (!write_word(&submission, target, patch->target, error))
            return FALSE;
        module->targets[patch->slot] = patch->target;
        return TRUE;
    }
    if (!gp_relax_capture_mode(&submission.scope, error))
        return FALSE;
    if (!patch->bytes)
        return restore(gpu, &submission, patch->place, error);
    const CUdeviceptr start = patch->place.variable
                                  ? find(module, patch->place)->address
                                  : module->memory + module->parameter_offsets[patch->slot];
    return upload(gpu, start + patch->offset, g_bytes_get_data(patch->bytes, NULL),
                  g_bytes_get_size(patch->bytes), stream, error);
}

gboolean gp_handover_read(gp_device *device, gp_place place, void *bytes, plugin_stream stream,
                          GError **error) {
    gp_gpu *gpu = (gp_gpu *)device;
    g_auto(gp_submission) submission = {0};
    return gp_submission_begin_uncaptured(&submission, gpu, stream, "reading a value", error) &&
           gp_relax_capture_mode(&submission.scope, error) &&
           GP_CU(gpu, error, MemcpyAsync, gp_address_of(bytes),
                 find(submission.module, place)->address, place.variable->shape.size, stream) &&
           GP_CU(gpu, error, StreamSynchronize, stream);
}
