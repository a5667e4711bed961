// Orders the program's streams against commits: a commit's writes wait for the work that was
// submitted before it, and later work waits for those writes.
//
// A stream may be destroyed or start a capture at any moment, so a commit never touches one. Work
// is *tracked* instead: it leaves an event behind. That event is most of what a launch would cost
// over the driver's own, so a long run of launches with no commit in sight goes untracked. The next
// commit then makes the driver wait for all work in the context, as its module load does anyway.
#ifndef GP_DEVICE_GPU_STREAMS_H
#define GP_DEVICE_GPU_STREAMS_H

#include "device/gpu/capture.h"

typedef struct gp_streams gp_streams;

// Work on its way into a stream, by a thread that holds the gate or the values' lock.
typedef struct gp_submission {
    gp_context_scope scope;
    gp_module *module;
    CUstream stream;
    unsigned long long stream_id; // after gp_submission_identify()
    struct stream_state *state;   // if the work is tracked
    gboolean capturing;
    gp_capture *capture; // then, once the module has joined that capture
} gp_submission;

gboolean gp_submission_begin(gp_submission *submission, gp_gpu *gpu, CUstream stream,
                             GError **error);

// The same in two steps, for work that may turn out to use none of the module's kernels.
gboolean gp_submission_begin_any(gp_submission *submission, gp_gpu *gpu, CUstream stream,
                                 GError **error);
gboolean gp_submission_join_capture(gp_submission *submission, GError **error);

// For work that must happen now, and not whenever a graph is replayed.
gboolean gp_submission_begin_uncaptured(gp_submission *submission, gp_gpu *gpu, CUstream stream,
                                        const char *what, GError **error);

// The same without the gate, for a read or a write of a value. It is never tracked: a read waits
// for its stream, and a write ends with gp_submission_note_write().
gboolean gp_submission_begin_copy(gp_submission *submission, gp_gpu *gpu, CUstream stream,
                                  const char *what, GError **error);
gboolean gp_submission_note_write(gp_submission *submission, CUdeviceptr object, GError **error);

gboolean gp_submission_identify(gp_submission *submission, GError **error);

void gp_submission_end(gp_submission *submission);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gp_submission, gp_submission_end)

gboolean gp_refuse_capture(const char *what, GError **error);

// Between these, all work is tracked. They nest. The first locks the gate for a moment.
void gp_streams_track(gp_gpu *gpu);
void gp_streams_untrack(gp_gpu *gpu);

// While work is tracked, these concern what was not. The wait needs persistent kernels parked.
gboolean gp_streams_have_untracked(const gp_gpu *gpu);
gboolean gp_streams_wait_for_untracked(gp_gpu *gpu, GError **error);

// Waits for all work in the context, with persistent kernels parked.
gboolean gp_streams_wait_for_all(gp_gpu *gpu, GError **error);

// While there is a persistent kernel all work is tracked, since a wait for the rest would park it.
void gp_streams_add_persistent(gp_gpu *gpu, unsigned long long stream_id);
gboolean gp_streams_have_persistent(gp_gpu *gpu);
void gp_streams_remove_persistent(gp_gpu *gpu, unsigned long long stream_id);

// With the values and the gate locked exclusively, these make the GPU's own stream wait: for all
// tracked work, and for the latest write to `object`. Unless `parked`, they leave out the streams
// of persistent kernels.
gboolean gp_streams_drain(gp_gpu *gpu, gboolean parked, GError **error);
gboolean gp_streams_await_write(gp_gpu *gpu, CUdeviceptr object, GError **error);

// Makes all later work wait for what is in the GPU's own stream.
gboolean gp_streams_note_commit(gp_gpu *gpu, GError **error);

gp_streams *gp_streams_new(void);
gboolean gp_streams_start(gp_gpu *gpu, GError **error);
void gp_streams_clear(gp_gpu *gpu); // gives back what the driver made
void gp_streams_free(gp_streams *streams);

#endif
