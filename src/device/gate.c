#include "device/gate.h"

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

static lane *add_lane(gp_pass *pass, GError **error) {
    gp_gpu *gpu = pass->visit.gpu;
    if (g_hash_table_size(gpu->lanes) >= LANES_BEFORE_PRUNING + 2 * gpu->lanes_after_pruning) {
        if (!gp_visit_relax(&pass->visit, error))
            return NULL;
        g_hash_table_foreach_remove(gpu->lanes, drop_lane_if_idle, gpu);
        gpu->lanes_after_pruning = g_hash_table_size(gpu->lanes);
    }
    CUevent event = NULL;
    if (!GP_CU(gpu, error, EventCreate, &event, CU_EVENT_DISABLE_TIMING))
        return NULL;
    lane *made = g_new0(lane, 1);
    made->id = pass->stream_id;
    made->latest = event;
    g_hash_table_insert(gpu->lanes, &made->id, made);
    return made;
}

static gboolean enter_lane(gp_pass *pass, GError **error) {
    gp_gpu *gpu = pass->visit.gpu;
    if (!GP_CU(gpu, error, StreamGetId, pass->stream, &pass->stream_id))
        return FALSE;
    g_mutex_lock(&gpu->lock);
    pass->lane = g_hash_table_lookup(gpu->lanes, &pass->stream_id);
    if (!pass->lane)
        pass->lane = add_lane(pass, error);
    const guint64 number = pass->module->generation.number;
    const gboolean waited = pass->lane && pass->lane->generation == number;
    if (pass->lane)
        pass->lane->passing++;
    g_mutex_unlock(&gpu->lock);
    if (waited || !pass->lane)
        return waited;

    if (!GP_CU(gpu, error, StreamWaitEvent, pass->stream, pass->module->ready, 0))
        return FALSE;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&gpu->lock);
    pass->lane->generation = number;
    return TRUE;
}

static gboolean begin(gp_pass *pass, gp_gpu *gpu, CUstream stream, gboolean *capturing,
                      GError **error) {
    *pass = (gp_pass){.module = gp_live_module(gpu), .stream = stream};
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    if (!gp_visit_begin(&pass->visit, gpu, FALSE, error) ||
        !GP_CU(gpu, error, StreamIsCapturing, stream, &status))
        return FALSE;
    *capturing = status != CU_STREAM_CAPTURE_STATUS_NONE;
    return *capturing || enter_lane(pass, error);
}

gboolean gp_pass_begin(gp_pass *pass, gp_gpu *gpu, CUstream stream, GError **error) {
    gboolean capturing = FALSE;
    if (!begin(pass, gpu, stream, &capturing, error))
        return FALSE;
    if (capturing && gp_visit_relax(&pass->visit, error))
        pass->capture = gp_capture_join(gpu, pass->module, stream, error);
    return !capturing || pass->capture;
}

gboolean gp_pass_begin_uncaptured(gp_pass *pass, gp_gpu *gpu, CUstream stream, const char *what,
                                  GError **error) {
    gboolean capturing = FALSE;
    return begin(pass, gpu, stream, &capturing, error) &&
           (!capturing || gp_refuse_capture(what, error));
}

gboolean gp_refuse_capture(const char *what, GError **error) {
    return gp_fail(error, PLUGIN_ERROR_UNSUPPORTED,
                   "%s cannot be captured into a graph, and the stream is capturing", what);
}

void gp_pass_end(gp_pass *pass) {
    if (pass->lane) {
        // If no event can stand for the work, a commit must find it finished.
        gp_gpu *gpu = pass->visit.gpu;
        if (!GP_CU(gpu, NULL, EventRecord, pass->lane->latest, pass->stream) &&
            gp_visit_relax(&pass->visit, NULL))
            GP_CU(gpu, NULL, StreamSynchronize, pass->stream);
        pass->lane->passing--;
    }
    gp_visit_end(&pass->visit);
    pass->lane = NULL;
}

gboolean gp_gate_drain(gp_gpu *gpu, GError **error) {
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

void gp_gate_clear(gp_gpu *gpu) {
    g_hash_table_foreach_remove(gpu->lanes, drop_lane, gpu);
}
