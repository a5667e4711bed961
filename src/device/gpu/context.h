// What the runtimes in one CUDA context share, and whether that context still exists.
#ifndef GP_DEVICE_GPU_CONTEXT_H
#define GP_DEVICE_GPU_CONTEXT_H

#include "device/gpu/gpu.h"

struct gp_context {
    unsigned long long id; // unlike the handle, it changes when the device is reset
    atomic_bool lost;      // the program has destroyed the context, with all that was in it
    guint references;      // under the lock of the list of contexts

    GRecMutex park_lock;       // held from park to resume; for the rest
    _Atomic(GThread *) parker; // who holds it
    guint park_depth;
    gboolean signalled; // the request to park has been made, at `parked_at`
    gint64 parked_at;
    GPtrArray *gpus;       // of gp_gpu
    GPtrArray *persistent; // of gp_persistent
    GArray *unfreed;       // of CUdeviceptr: buffers to free as soon as all kernels have parked
};

// Sets the GPU's `shared`.
gboolean gp_context_join(gp_gpu *gpu, GError **error);
void gp_context_leave(gp_gpu *gpu);

// Fails with PLUGIN_ERROR_FAULT if the context is lost. No handle, and not the signals either, may
// be used after that. `current` is the calling thread's context.
gboolean gp_context_check(gp_gpu *gpu, CUcontext current, GError **error);

// While in scope, the GPU's context is current on this thread.
typedef struct gp_context_scope {
    gp_gpu *gpu;
    gboolean pushed, relaxed;
    CUstreamCaptureMode mode;
} gp_context_scope;

// Fails if the context has been destroyed. Anything but a launch needs `relaxed`: otherwise an
// allocation, an unload or a wait destroys a capture that another thread has begun in global mode.
gboolean gp_context_enter(gp_context_scope *scope, gp_gpu *gpu, gboolean relaxed, GError **error);
gboolean gp_relax_capture_mode(gp_context_scope *scope, GError **error);
void gp_context_exit(gp_context_scope *scope);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gp_context_scope, gp_context_exit)

// Whether the calling thread has the persistent kernels parked.
static inline gboolean gp_context_is_parked(const gp_gpu *gpu) {
    return gpu->shared->parker == g_thread_self();
}

// For work under gp_device_submit(), before a call that is allowed to wait. On FALSE it must fail
// with `error`, and is then run again.
gboolean gp_context_require_parked(const gp_gpu *gpu, GError **error);

static inline gboolean gp_context_can_release(const gp_gpu *gpu) {
    return !gpu->abandoned && !gpu->shared->lost;
}

// Gives a handle back to the driver, unless it is NULL or no longer ours to give.
#define GP_RELEASE(gpu, function, handle)                                                          \
    ((handle) && gp_context_can_release(gpu) ? (void)(gpu)->cu.function(handle) : (void)0)

#endif
