// Orders streams against commits. The copy of state waits for the work that passed the gate before
// it, and later work waits for the copy. A stream may be destroyed or start a capture at any
// moment, so a commit never touches one: each pass leaves an event behind instead.
#ifndef GP_DEVICE_GPU_STREAMS_H
#define GP_DEVICE_GPU_STREAMS_H

#include "device/gpu/capture.h"

// Work on its way into a stream, by a thread that holds the gate.
typedef struct gp_submission {
    gp_context_scope scope;
    gp_module *module;
    CUstream stream;
    unsigned long long stream_id; // if it has a lane
    struct lane *lane;            // NULL if the stream is capturing,
    gp_capture *capture;          // when this is set instead
} gp_submission;

gboolean gp_submission_begin(gp_submission *submission, gp_gpu *gpu, CUstream stream,
                             GError **error);

// For work that must happen now, and not whenever a graph is replayed.
gboolean gp_submission_begin_uncaptured(gp_submission *submission, gp_gpu *gpu, CUstream stream,
                                        const char *what, GError **error);

gboolean gp_refuse_capture(const char *what, GError **error);

void gp_submission_end(gp_submission *submission);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gp_submission, gp_submission_end)

// With the gate closed: makes the GPU's own stream wait for all that has passed.
gboolean gp_streams_drain(gp_gpu *gpu, GError **error);

void gp_streams_clear(gp_gpu *gpu);

#endif
