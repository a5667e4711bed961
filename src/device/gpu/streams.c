#include "device/gpu/streams.h"

#include "base/error.h"

enum { LANES_BEFORE_PRUNING = 64 };

// One stream, known by its id, which unlike its handle is never used again.
typedef struct lane {
    unsigned long long id;
    CUevent latest;
    guint64 generation; // the latest whose handover the stream has waited for
    atomic_uint passing;
} lane;

static gboolean drop_lane(G_GNUC_UNUSED void *id, void *data, void *gpu) {
    GP_RELEASE((gp_gpu *)gpu, EventDestroy, ((lane *)data)->latest);
    g_free(data);
    return TRUE;
}

static gboolean drop_lane_if_idle(void *id, void *data, void *gpu) {
    const lane *old = data;
    return !old->passing && ((gp_gpu *)gpu)->cu.EventQuery(old->latest) == CUDA_SUCCESS &&
           drop_lane(id, data, gpu);
}

static lane *add_lane(gp_submission *submission, GError **error) {
    gp_gpu *gpu = submission->scope.gpu;
    if (g_hash_table_size(gpu->lanes) >= LANES_BEFORE_PRUNING + 2 * gpu->lanes_after_pruning) {
        if (!gp_relax_capture_mode(&submission->scope, error))
            return NULL;
        g_hash_table_foreach_remove(gpu->lanes, drop_lane_if_idle, gpu);
        gpu->lanes_after_pruning = g_hash_table_size(gpu->lanes);
    }
    CUevent event = NULL;
    if (!GP_CU(gpu, error, EventCreate, &event, CU_EVENT_DISABLE_TIMING))
        return NULL;
    lane *made = g_new0(lane, 1);
    made->id = submission->stream_id;
    made->latest = event;
    g_hash_table_insert(gpu->lanes, &made->id, made);
    return made;
}

static gboolean enter_lane(gp_submission *submission, GError **error) {
    gp_gpu *gpu = submission->scope.gpu;
    if (!GP_CU(gpu, error, StreamGetId, submission->stream, &submission->stream_id))
        return FALSE;
    g_mutex_lock(&gpu->lock);
    submission->lane = g_hash_table_lookup(gpu->lanes, &submission->stream_id);
    if (!submission->lane)
        submission->lane = add_lane(submission, error);
    const guint64 number = submission->module->generation.number;
    const gboolean waited = submission->lane && submission->lane->generation == number;
    if (submission->lane)
        submission->lane->passing++;
    g_mutex_unlock(&gpu->lock);
    if (waited || !submission->lane)
        return waited;

    if (!GP_CU(gpu, error, StreamWaitEvent, submission->stream, submission->module->ready, 0))
        return FALSE;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&gpu->lock);
    submission->lane->generation = number;
    return TRUE;
}

static gboolean begin(gp_submission *submission, gp_gpu *gpu, CUstream stream, gboolean *capturing,
                      GError **error) {
    *submission = (gp_submission){.module = gp_live_module(gpu), .stream = stream};
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    if (!gp_context_enter(&submission->scope, gpu, FALSE, error) ||
        !GP_CU(gpu, error, StreamIsCapturing, stream, &status))
        return FALSE;
    *capturing = status != CU_STREAM_CAPTURE_STATUS_NONE;
    return *capturing || enter_lane(submission, error);
}

gboolean gp_submission_begin(gp_submission *submission, gp_gpu *gpu, CUstream stream,
                             GError **error) {
    gboolean capturing = FALSE;
    if (!begin(submission, gpu, stream, &capturing, error))
        return FALSE;
    if (capturing && gp_relax_capture_mode(&submission->scope, error))
        submission->capture = gp_capture_join(gpu, submission->module, stream, error);
    return !capturing || submission->capture;
}

gboolean gp_submission_begin_uncaptured(gp_submission *submission, gp_gpu *gpu, CUstream stream,
                                        const char *what, GError **error) {
    gboolean capturing = FALSE;
    return begin(submission, gpu, stream, &capturing, error) &&
           (!capturing || gp_refuse_capture(what, error));
}

gboolean gp_refuse_capture(const char *what, GError **error) {
    return gp_fail(error, PLUGIN_ERROR_UNSUPPORTED,
                   "%s cannot be captured into a graph, and the stream is capturing", what);
}

void gp_submission_end(gp_submission *submission) {
    if (submission->lane) {
        // If no event can stand for the work, a commit must find it finished.
        gp_gpu *gpu = submission->scope.gpu;
        if (!GP_CU(gpu, NULL, EventRecord, submission->lane->latest, submission->stream) &&
            gp_relax_capture_mode(&submission->scope, NULL))
            GP_CU(gpu, NULL, StreamSynchronize, submission->stream);
        submission->lane->passing--;
    }
    gp_context_exit(&submission->scope);
    submission->lane = NULL;
}

gboolean gp_streams_drain(gp_gpu *gpu, GError **error) {
    // Lanes change only under the gate, so they need no lock here.
    GHashTableIter each;
    void *data = NULL;
    for (g_hash_table_iter_init(&each, gpu->lanes); g_hash_table_iter_next(&each, NULL, &data);) {
        const lane *used = data;
        if (gpu->device.live && used->generation == gpu->device.live->number &&
            !GP_CU(gpu, error, StreamWaitEvent, gpu->stream, used->latest, 0))
            return FALSE;
    }
    return TRUE;
}

void gp_streams_clear(gp_gpu *gpu) {
    g_hash_table_foreach_remove(gpu->lanes, drop_lane, gpu);
}
