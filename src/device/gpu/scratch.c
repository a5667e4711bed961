#include "device/gpu/scratch.h"

enum { SMALLEST_BYTES = 64 * 1024 };

typedef struct gp_scratch {
    CUdeviceptr memory;
    size_t bytes;
    gboolean taken;
    unsigned long long stream_id; // where it was last used,
    CUevent finished;             // and the end of that work
} gp_scratch;

// Never one that would make this stream wait for another.
static CUdeviceptr reuse(const gp_submission *submission, size_t bytes) {
    gp_gpu *gpu = submission->scope.gpu;
    GP_LOCK_SCOPE(&gpu->lock);
    for (guint i = 0; i < gpu->scratch->len; i++) {
        gp_scratch *each = gpu->scratch->pdata[i];
        if (!each->taken && each->bytes >= bytes &&
            (each->stream_id == submission->stream_id ||
             gpu->cu.EventQuery(each->finished) == CUDA_SUCCESS)) {
            each->taken = TRUE;
            return each->memory;
        }
    }
    return 0;
}

static CUdeviceptr allocate(gp_gpu *gpu, size_t bytes, GError **error) {
    gp_scratch made = {.bytes = SMALLEST_BYTES, .taken = TRUE};
    while (made.bytes < bytes)
        made.bytes *= 2;
    if (!GP_CU(gpu, error, EventCreate, &made.finished, CU_EVENT_DISABLE_TIMING))
        return 0;
    if (!GP_CU(gpu, error, MemAlloc, &made.memory, made.bytes)) {
        GP_RELEASE(gpu, EventDestroy, made.finished);
        return 0;
    }
    GP_LOCK_SCOPE(&gpu->lock);
    g_ptr_array_add(gpu->scratch, g_memdup2(&made, sizeof made));
    return made.memory;
}

CUdeviceptr gp_scratch_take(gp_submission *submission, size_t bytes, GError **error) {
    gp_gpu *gpu = submission->scope.gpu;
    if (!gp_relax_capture_mode(&submission->scope, error))
        return 0;
    if (!submission->capture && !gp_submission_identify(submission, error))
        return 0;
    CUdeviceptr memory = submission->capture ? 0 : reuse(submission, bytes);
    if (memory || !gp_context_require_parked(gpu, error))
        return memory;
    // A graph can be replayed at any time, so it has memory of its own.
    if (submission->capture)
        return gp_capture_allocate(gpu, submission->capture, bytes, &memory, error) ? memory : 0;
    return allocate(gpu, bytes, error);
}

// If no event can stand for the work, the buffer stays taken.
void gp_scratch_return(gp_submission *submission, CUdeviceptr memory) {
    gp_gpu *gpu = submission->scope.gpu;
    gp_scratch *used = NULL;
    gp_mutex_lock(&gpu->lock);
    for (guint i = 0; !used && i < gpu->scratch->len; i++) {
        if (((gp_scratch *)gpu->scratch->pdata[i])->memory == memory)
            used = gpu->scratch->pdata[i];
    }
    gp_mutex_unlock(&gpu->lock);
    if (!used || !GP_CU(gpu, NULL, EventRecord, used->finished, submission->stream))
        return;
    GP_LOCK_SCOPE(&gpu->lock);
    used->stream_id = submission->stream_id;
    used->taken = FALSE;
}

void gp_scratch_clear(gp_gpu *gpu) {
    while (gpu->scratch->len) {
        g_autofree gp_scratch *old = g_ptr_array_steal_index_fast(gpu->scratch, 0);
        GP_RELEASE(gpu, MemFree, old->memory);
        GP_RELEASE(gpu, EventDestroy, old->finished);
    }
}
