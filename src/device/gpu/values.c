#include "device/gpu/values.h"

#include "base/error.h"
#include "device/gpu/placement.h"
#include "device/gpu/streams.h"
#include "device/gpu/table.h"

// A stream's own write is quicker than a copy, but a platform may lack it.
static gboolean write_word(gp_submission *submission, CUdeviceptr to, guint32 word,
                           GError **error) {
    gp_gpu *gpu = submission->scope.gpu;
    const CUresult result = gpu->cu.StreamWriteValue32(submission->stream, to, word, 0);
    if (result != CUDA_ERROR_NOT_SUPPORTED)
        return gp_gpu_check(gpu, result, "cuStreamWriteValue32", error);
    return gp_relax_capture_mode(&submission->scope, error) &&
           gp_upload(gpu, to, &word, sizeof word, submission->stream, error);
}

gboolean gp_values_bind(gp_device *device, plugin_slot slot, plugin_slot target,
                        plugin_stream stream, GError **error) {
    g_auto(gp_submission) submission = {0};
    if (!gp_submission_begin_uncaptured(&submission, (gp_gpu *)device, stream, "a rebind", error))
        return FALSE;
    const gp_module *module = submission.module;
    const CUdeviceptr to = gp_table_target(module->table, slot);
    if (!write_word(&submission, to, target, error))
        return FALSE;
    gp_table_note_write(module->table, to, &target, sizeof target);
    atomic_store_explicit(&module->targets[slot], target, memory_order_release);
    return TRUE;
}

gboolean gp_values_write(gp_device *device, gp_place place, size_t offset, const void *bytes,
                         size_t size, plugin_stream stream, GError **error) {
    gp_gpu *gpu = (gp_gpu *)device;
    g_auto(gp_submission) submission = {0};
    if (!gp_submission_begin_copy(&submission, gpu, stream, "setting a value", error))
        return FALSE;
    const gp_module *module = submission.module;
    const gp_placed *placed = place.variable ? gp_placed_variable(module, place.variable) : NULL;
    const CUdeviceptr start =
        placed ? placed->address : gp_table_parameters(module->table, place.slot);
    if (!(placed && !bytes
              ? gp_placed_restart(gpu, placed, stream, error)
              : GP_CU(gpu, error, MemcpyAsync, start + offset, gp_address_of(bytes), size, stream)))
        return FALSE;
    if (!placed) {
        GP_LOCK_SCOPE(&gpu->lock);
        gp_table_note_write(module->table, start + offset, bytes, size);
    }
    return gp_submission_note_write(&submission, start, error);
}

gboolean gp_values_read(gp_device *device, const gp_variable *variable, size_t offset, void *bytes,
                        size_t size, plugin_stream stream, GError **error) {
    gp_gpu *gpu = (gp_gpu *)device;
    g_auto(gp_submission) submission = {0};
    return gp_submission_begin_copy(&submission, gpu, stream, "reading a value", error) &&
           GP_CU(gpu, error, MemcpyAsync, gp_address_of(bytes),
                 gp_placed_variable(submission.module, variable)->address + offset, size, stream) &&
           GP_CU(gpu, error, StreamSynchronize, stream);
}

void *gp_values_address(gp_device *device, const gp_variable *variable, GError **error) {
    gp_gpu *gpu = (gp_gpu *)device;
    const gp_placed *placed = gp_placed_variable(gp_live_module(gpu), variable);
    if (!placed->home || !variable->definition->home) {
        gp_fail(error, PLUGIN_ERROR_UNSUPPORTED, "'%s' has no lasting address, since %s",
                variable->name,
                variable->definition->kind == GP_SYMBOL_CONSTANT
                    ? "each generation has its own copy of a __constant__ variable"
                    : "its code, or code that uses it, has no PTX that could be rewritten");
        return NULL;
    }
    // From now on a commit finishes its writes before it returns.
    gpu->addresses_shared = true;
    g_auto(gp_context_scope) scope = {0};
    return gp_context_enter(&scope, gpu, TRUE, error) &&
                   GP_CU(gpu, error, EventSynchronize, gpu->committed)
               ? gp_pointer_at(placed->address)
               : NULL;
}
