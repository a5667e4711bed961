#include "device/gpu/capture.h"

static void clear_capture(void *data) {
    const gp_capture *capture = data;
    GP_EACH(const gp_node, each, capture->nodes)
        g_array_unref(each->arguments);
    g_array_unref(capture->nodes);
    g_array_unref(capture->scratch);
}

static void unref_capture(void *data) {
    g_atomic_rc_box_release_full(data, clear_capture);
}

// Runs on a thread of the driver's, and may not call CUDA.
static void CUDA_CB on_graph_gone(void *data) {
    ((gp_capture *)data)->released = true;
    unref_capture(data);
}

static gp_capture *find(gp_gpu *gpu, const gp_module *module, cuuint64_t id) {
    GP_LOCK_SCOPE(&gpu->lock);
    for (guint i = module->captures->len; i > 0; i--) {
        gp_capture *capture = module->captures->pdata[i - 1];
        if (capture->id == id)
            return capture;
    }
    return NULL;
}

// A program may capture a graph in every frame, and never commit. Records that own no device memory
// can go without parking anything. Returns the record that lasts for good, if there is one.
static gp_capture *drop_released(gp_gpu *gpu, const gp_module *module) {
    GP_LOCK_SCOPE(&gpu->lock);
    gp_capture *permanent = NULL;
    for (guint i = module->captures->len; i > 0; i--) {
        gp_capture *capture = module->captures->pdata[i - 1];
        if (!capture->graph)
            permanent = capture;
        else if (capture->released && !capture->scratch->len)
            unref_capture(g_ptr_array_steal_index(module->captures, i - 1));
    }
    return permanent;
}

gp_capture *gp_capture_retain(gp_gpu *gpu, gp_module *module, CUgraph graph, GError **error) {
    gp_capture *permanent = drop_released(gpu, module);
    if (permanent && !graph)
        return permanent;
    gp_capture *capture = g_atomic_rc_box_new0(gp_capture);
    capture->graph = graph;
    capture->nodes = g_array_new(FALSE, FALSE, sizeof(gp_node));
    capture->scratch = g_array_new(FALSE, FALSE, sizeof(CUdeviceptr));
    if (!graph) {
        GP_LOCK_SCOPE(&gpu->lock);
        g_ptr_array_add(module->captures, capture);
        return capture;
    }
    CUuserObject object = NULL;
    if (!GP_CU(gpu, error, UserObjectCreate, &object, capture, on_graph_gone, 1,
               CU_USER_OBJECT_NO_DESTRUCTOR_SYNC)) {
        unref_capture(capture);
        return NULL;
    }
    gp_mutex_lock(&gpu->lock);
    g_ptr_array_add(module->captures, g_atomic_rc_box_acquire(capture));
    gp_mutex_unlock(&gpu->lock);
    if (GP_CU(gpu, error, GraphRetainUserObject, graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE))
        return capture;
    gpu->cu.UserObjectRelease(object, 1);
    return NULL;
}

gp_capture *gp_capture_join(gp_gpu *gpu, gp_module *module, CUstream stream, GError **error) {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    cuuint64_t id = 0;
    CUgraph graph = NULL;
    if (!GP_CU(gpu, error, StreamGetCaptureInfo, stream, &status, &id, &graph, NULL, NULL, NULL) ||
        !gp_gpu_check(gpu,
                      status == CU_STREAM_CAPTURE_STATUS_ACTIVE
                          ? CUDA_SUCCESS
                          : CUDA_ERROR_STREAM_CAPTURE_INVALIDATED,
                      "the capture", error))
        return NULL;
    gp_capture *capture = find(gpu, module, id);
    if (capture)
        return capture;

    // A graph cannot wait for an event outside it, so the latest commit is waited for here.
    if (!GP_CU(gpu, error, EventSynchronize, gpu->committed))
        return NULL;
    capture = gp_capture_retain(gpu, module, graph, error);
    if (capture) {
        GP_LOCK_SCOPE(&gpu->lock);
        capture->id = id;
    }
    return capture;
}

gboolean gp_capture_note_node(gp_gpu *gpu, gp_capture *capture, CUstream stream, gp_node node,
                              GError **error) {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    const CUgraphNode *latest = NULL;
    const CUgraphEdgeData *edges = NULL;
    size_t count = 0;
    if (!GP_CU(gpu, error, StreamGetCaptureInfo, stream, &status, NULL, NULL, &latest, &edges,
               &count))
        return FALSE;
    node.node = count == 1 ? latest[0] : NULL;
    g_array_ref(node.arguments);
    GP_LOCK_SCOPE(&gpu->lock);
    g_array_append_val(capture->nodes, node);
    return TRUE;
}

gboolean gp_capture_allocate(gp_gpu *gpu, gp_capture *capture, size_t bytes, CUdeviceptr *memory,
                             GError **error) {
    if (!GP_CU(gpu, error, MemAlloc, memory, bytes))
        return FALSE;
    GP_LOCK_SCOPE(&gpu->lock);
    g_array_append_val(capture->scratch, *memory);
    return TRUE;
}

guint gp_captures_alive(gp_gpu *gpu, const gp_module *module, gboolean unadopted) {
    GP_LOCK_SCOPE(&gpu->lock);
    guint count = 0;
    for (guint i = 0; i < module->captures->len; i++) {
        const gp_capture *capture = module->captures->pdata[i];
        count += !capture->released && !(unadopted && capture->adopted);
    }
    return count;
}

void gp_captures_sweep(gp_gpu *gpu, gp_module *module, gboolean all) {
    g_autoptr(GPtrArray) gone = g_ptr_array_new_with_free_func(unref_capture);
    gp_mutex_lock(&gpu->lock);
    for (guint i = module->captures->len; i > 0; i--) {
        if (all || ((gp_capture *)module->captures->pdata[i - 1])->released)
            g_ptr_array_add(gone, g_ptr_array_steal_index(module->captures, i - 1));
    }
    gp_mutex_unlock(&gpu->lock);
    for (guint i = 0; i < gone->len; i++) {
        const gp_capture *capture = gone->pdata[i];
        GP_EACH(const CUdeviceptr, memory, capture->scratch) {
            if (capture->released)
                GP_RELEASE(gpu, MemFree, *memory);
        }
    }
}
