#include "device/gpu/streams.h"

#include "base/error.h"

enum {
    EVENTS_BEFORE_PRUNING = 64,
    // A program that launches less than this between commits never makes one wait on the host.
    TRACKED_AFTER_COMMIT = 64,
};

// One stream, known by its id, which unlike its handle is never used again.
typedef struct stream_state {
    unsigned long long id;
    CUevent latest;
    atomic_uint submitting;
} stream_state;

// One stream's latest write to one variable, or to one slot's parameters.
typedef struct pending_write {
    CUdeviceptr object;
    unsigned long long stream_id;
    CUevent done;
} pending_write;

struct gp_streams {
    atomic_uint trackers;
    atomic_uint submissions; // since the latest commit, up to TRACKED_AFTER_COMMIT
    atomic_bool untracked;
    atomic_bool commit_unfinished; // as far as the host knows

    // Under the GPU's lock.
    GHashTable *states;
    guint states_after_pruning;
    GHashTable *writes; // a set of pending_write
    guint writes_after_pruning;
    GArray *persistent; // a stream's id for each persistent kernel
};

static gboolean is_same_write(const void *a, const void *b) {
    const pending_write *first = a;
    const pending_write *second = b;
    return first->object == second->object && first->stream_id == second->stream_id;
}

gp_streams *gp_streams_new(void) {
    gp_streams *streams = g_new0(gp_streams, 1);
    streams->states = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    streams->writes = g_hash_table_new_full(g_int64_hash, is_same_write, g_free, NULL);
    streams->persistent = g_array_new(FALSE, FALSE, sizeof(unsigned long long));
    return streams;
}

gboolean gp_streams_start(gp_gpu *gpu, GError **error) {
    return GP_CU(gpu, error, EventCreate, &gpu->committed, CU_EVENT_DISABLE_TIMING);
}

static gboolean drop_state(G_GNUC_UNUSED void *id, void *state, void *gpu) {
    GP_RELEASE((gp_gpu *)gpu, EventDestroy, ((stream_state *)state)->latest);
    return TRUE;
}

static gboolean drop_write(G_GNUC_UNUSED void *object, void *write, void *gpu) {
    GP_RELEASE((gp_gpu *)gpu, EventDestroy, ((pending_write *)write)->done);
    return TRUE;
}

void gp_streams_clear(gp_gpu *gpu) {
    g_hash_table_foreach_remove(gpu->streams->states, drop_state, gpu);
    g_hash_table_foreach_remove(gpu->streams->writes, drop_write, gpu);
    GP_RELEASE(gpu, EventDestroy, gpu->committed);
}

void gp_streams_free(gp_streams *streams) {
    g_hash_table_unref(streams->states);
    g_hash_table_unref(streams->writes);
    g_array_unref(streams->persistent);
    g_free(streams);
}

static gboolean drop_state_if_idle(void *id, void *data, void *gpu) {
    const stream_state *state = data;
    return !state->submitting && ((gp_gpu *)gpu)->cu.EventQuery(state->latest) == CUDA_SUCCESS &&
           drop_state(id, data, gpu);
}

static stream_state *add_state(gp_submission *submission, GError **error) {
    gp_gpu *gpu = submission->scope.gpu;
    gp_streams *streams = gpu->streams;
    if (g_hash_table_size(streams->states) >=
        EVENTS_BEFORE_PRUNING + 2 * streams->states_after_pruning) {
        if (!gp_relax_capture_mode(&submission->scope, error))
            return NULL;
        g_hash_table_foreach_remove(streams->states, drop_state_if_idle, gpu);
        streams->states_after_pruning = g_hash_table_size(streams->states);
    }
    CUevent event = NULL;
    if (!GP_CU(gpu, error, EventCreate, &event, CU_EVENT_DISABLE_TIMING))
        return NULL;
    stream_state *state = g_new0(stream_state, 1);
    state->id = submission->stream_id;
    state->latest = event;
    g_hash_table_insert(streams->states, &state->id, state);
    return state;
}

gboolean gp_submission_identify(gp_submission *submission, GError **error) {
    return GP_CU(submission->scope.gpu, error, StreamGetId, submission->stream,
                 &submission->stream_id);
}

static gboolean track_if_wanted(gp_submission *submission, GError **error) {
    gp_gpu *gpu = submission->scope.gpu;
    gp_streams *streams = gpu->streams;
    if (streams->submissions < TRACKED_AFTER_COMMIT) {
        streams->submissions++;
    } else if (G_LIKELY(!streams->trackers)) {
        if (G_UNLIKELY(!streams->untracked))
            streams->untracked = true;
        return TRUE;
    }
    if (!gp_submission_identify(submission, error))
        return FALSE;
    GP_LOCK_SCOPE(&gpu->lock);
    submission->state = g_hash_table_lookup(streams->states, &submission->stream_id);
    if (!submission->state)
        submission->state = add_state(submission, error);
    if (submission->state)
        submission->state->submitting++;
    return submission->state != NULL;
}

static gboolean follow_commit(gp_submission *submission, GError **error) {
    gp_gpu *gpu = submission->scope.gpu;
    if (G_LIKELY(!gpu->streams->commit_unfinished))
        return TRUE;
    if (!gp_relax_capture_mode(&submission->scope, error))
        return FALSE;
    const CUresult result = gpu->cu.EventQuery(gpu->committed);
    if (result == CUDA_ERROR_NOT_READY)
        return GP_CU(gpu, error, StreamWaitEvent, submission->stream, gpu->committed, 0);
    if (result == CUDA_SUCCESS)
        gpu->streams->commit_unfinished = false;
    return gp_gpu_check(gpu, result, "cuEventQuery", error);
}

static gboolean begin(gp_submission *submission, gp_gpu *gpu, CUstream stream, gboolean *capturing,
                      GError **error) {
    *submission = (gp_submission){.module = gp_live_module(gpu), .stream = stream};
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    if (!gp_context_enter(&submission->scope, gpu, FALSE, error) ||
        !GP_CU(gpu, error, StreamIsCapturing, stream, &status))
        return FALSE;
    *capturing = status != CU_STREAM_CAPTURE_STATUS_NONE;
    return *capturing || follow_commit(submission, error);
}

gboolean gp_submission_begin_any(gp_submission *submission, gp_gpu *gpu, CUstream stream,
                                 GError **error) {
    return begin(submission, gpu, stream, &submission->capturing, error) &&
           (submission->capturing || track_if_wanted(submission, error));
}

gboolean gp_submission_join_capture(gp_submission *submission, GError **error) {
    if (submission->capturing && gp_relax_capture_mode(&submission->scope, error))
        submission->capture =
            gp_capture_join(submission->scope.gpu, submission->module, submission->stream, error);
    return !submission->capturing || submission->capture;
}

gboolean gp_submission_begin(gp_submission *submission, gp_gpu *gpu, CUstream stream,
                             GError **error) {
    return gp_submission_begin_any(submission, gpu, stream, error) &&
           gp_submission_join_capture(submission, error);
}

gboolean gp_submission_begin_uncaptured(gp_submission *submission, gp_gpu *gpu, CUstream stream,
                                        const char *what, GError **error) {
    gboolean capturing = FALSE;
    return begin(submission, gpu, stream, &capturing, error) &&
           (capturing ? gp_refuse_capture(what, error) : track_if_wanted(submission, error));
}

gboolean gp_submission_begin_copy(gp_submission *submission, gp_gpu *gpu, CUstream stream,
                                  const char *what, GError **error) {
    gboolean capturing = FALSE;
    return begin(submission, gpu, stream, &capturing, error) &&
           (capturing ? gp_refuse_capture(what, error)
                      : gp_relax_capture_mode(&submission->scope, error));
}

gboolean gp_refuse_capture(const char *what, GError **error) {
    return gp_fail(error, PLUGIN_ERROR_UNSUPPORTED,
                   "%s cannot be captured into a graph, and the stream is capturing", what);
}

static gboolean drop_write_if_done(void *object, void *write, void *gpu) {
    return ((gp_gpu *)gpu)->cu.EventQuery(((pending_write *)write)->done) == CUDA_SUCCESS &&
           drop_write(object, write, gpu);
}

static void prune_writes(gp_gpu *gpu) {
    g_hash_table_foreach_remove(gpu->streams->writes, drop_write_if_done, gpu);
    gpu->streams->writes_after_pruning = g_hash_table_size(gpu->streams->writes);
}

static gboolean record_write(const gp_submission *submission, CUdeviceptr object, GError **error) {
    gp_gpu *gpu = submission->scope.gpu;
    gp_streams *streams = gpu->streams;
    GP_LOCK_SCOPE(&gpu->lock);
    pending_write wanted = {object, submission->stream_id, NULL};
    const pending_write *known = g_hash_table_lookup(streams->writes, &wanted);
    if (known)
        return GP_CU(gpu, error, EventRecord, known->done, submission->stream);
    if (g_hash_table_size(streams->writes) >=
        EVENTS_BEFORE_PRUNING + 2 * streams->writes_after_pruning)
        prune_writes(gpu);
    if (!GP_CU(gpu, error, EventCreate, &wanted.done, CU_EVENT_DISABLE_TIMING))
        return FALSE;
    g_hash_table_add(streams->writes, g_memdup2(&wanted, sizeof wanted));
    return GP_CU(gpu, error, EventRecord, wanted.done, submission->stream);
}

gboolean gp_submission_note_write(gp_submission *submission, CUdeviceptr object, GError **error) {
    return (gp_submission_identify(submission, NULL) && record_write(submission, object, NULL)) ||
           GP_CU(submission->scope.gpu, error, StreamSynchronize, submission->stream);
}

// If no event can stand for the work, a commit must find it finished.
static void wait_in_place(gp_submission *submission) {
    if (gp_relax_capture_mode(&submission->scope, NULL))
        GP_CU(submission->scope.gpu, NULL, StreamSynchronize, submission->stream);
}

void gp_submission_end(gp_submission *submission) {
    if (submission->state) {
        gp_gpu *gpu = submission->scope.gpu;
        if (!GP_CU(gpu, NULL, EventRecord, submission->state->latest, submission->stream))
            wait_in_place(submission);
        submission->state->submitting--;
    }
    gp_context_exit(&submission->scope);
    submission->state = NULL;
}

void gp_streams_track(gp_gpu *gpu) {
    gp_gate_lock(&gpu->device);
    gpu->streams->trackers++;
    gp_gate_unlock(&gpu->device);
}

void gp_streams_untrack(gp_gpu *gpu) {
    gpu->streams->trackers--;
}

gboolean gp_streams_have_untracked(const gp_gpu *gpu) {
    return gpu->streams->untracked;
}

// cuCtxSynchronize() and cuCtxRecordEvent() would destroy another thread's graph capture. Freeing
// memory waits for all streams too, and does not.
gboolean gp_streams_wait_for_all(gp_gpu *gpu, GError **error) {
    CUdeviceptr memory = 0;
    return GP_CU(gpu, error, MemAlloc, &memory, 1) && GP_CU(gpu, error, MemFree, memory);
}

gboolean gp_streams_wait_for_untracked(gp_gpu *gpu, GError **error) {
    if (gpu->streams->untracked && !gp_streams_wait_for_all(gpu, error))
        return FALSE;
    gpu->streams->untracked = false;
    return TRUE;
}

static gboolean find_persistent(const gp_streams *streams, unsigned long long id, guint *index) {
    for (*index = 0; *index < streams->persistent->len; ++*index) {
        if (g_array_index(streams->persistent, unsigned long long, *index) == id)
            return TRUE;
    }
    return FALSE;
}

void gp_streams_add_persistent(gp_gpu *gpu, unsigned long long stream_id) {
    gpu->streams->trackers++;
    GP_LOCK_SCOPE(&gpu->lock);
    g_array_append_val(gpu->streams->persistent, stream_id);
}

void gp_streams_remove_persistent(gp_gpu *gpu, unsigned long long stream_id) {
    gpu->streams->trackers--;
    GP_LOCK_SCOPE(&gpu->lock);
    guint index = 0;
    if (find_persistent(gpu->streams, stream_id, &index))
        g_array_remove_index_fast(gpu->streams->persistent, index);
}

gboolean gp_streams_have_persistent(gp_gpu *gpu) {
    GP_LOCK_SCOPE(&gpu->lock);
    return gpu->streams->persistent->len > 0;
}

static gboolean await(gp_gpu *gpu, CUevent event, unsigned long long stream_id, gboolean parked,
                      GError **error) {
    guint ignored = 0;
    return (!parked && find_persistent(gpu->streams, stream_id, &ignored)) ||
           GP_CU(gpu, error, StreamWaitEvent, gpu->stream, event, 0);
}

gboolean gp_streams_drain(gp_gpu *gpu, gboolean parked, GError **error) {
    GP_LOCK_SCOPE(&gpu->lock);
    prune_writes(gpu);
    GP_EACH_VALUE(const pending_write, write, gpu->streams->writes) {
        if (!await(gpu, write->done, write->stream_id, parked, error))
            return FALSE;
    }
    GP_EACH_VALUE(const stream_state, state, gpu->streams->states) {
        if (!await(gpu, state->latest, state->id, parked, error))
            return FALSE;
    }
    return TRUE;
}

gboolean gp_streams_await_write(gp_gpu *gpu, CUdeviceptr object, GError **error) {
    GP_LOCK_SCOPE(&gpu->lock);
    GP_EACH_VALUE(const pending_write, write, gpu->streams->writes) {
        if (write->object == object && !await(gpu, write->done, write->stream_id, FALSE, error))
            return FALSE;
    }
    return TRUE;
}

gboolean gp_streams_note_commit(gp_gpu *gpu, GError **error) {
    gpu->streams->commit_unfinished = true;
    gpu->streams->submissions = 0;
    return GP_CU(gpu, error, EventRecord, gpu->committed, gpu->stream);
}
