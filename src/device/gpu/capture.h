// Keeps a generation loaded for as long as a graph that was captured from it exists, which CUDA
// does not promise by itself.
#ifndef GP_DEVICE_GPU_CAPTURE_H
#define GP_DEVICE_GPU_CAPTURE_H

#include "device/gpu/context.h"

// A kernel node that came from the library.
typedef struct gp_node {
    CUgraphNode node;
    gp_kernel *kernel;
    CUfunction function;
    GArray *arguments; // of gp_argument, with a reference
} gp_node;

// One capture's use of one module. Reference-counted, since the graph may outlive the runtime.
typedef struct gp_capture {
    cuuint64_t id;
    CUgraph graph;
    GArray *nodes;        // of gp_node
    GArray *scratch;      // of CUdeviceptr, which its nodes use
    atomic_bool adopted;  // something makes it follow new code, such as plugin_graph_create()
    atomic_bool released; // the graph, its copies and their launches are gone
} gp_capture;

// A record that keeps the module loaded while `graph` exists, or for NULL, for good.
gp_capture *gp_capture_retain(gp_gpu *gpu, gp_module *module, CUgraph graph, GError **error);

// The record for what `stream` is capturing. The module owns it.
gp_capture *gp_capture_join(gp_gpu *gpu, gp_module *module, CUstream stream, GError **error);

// Remembers the handle behind the launch that `stream` has just captured.
gboolean gp_capture_note_node(gp_gpu *gpu, gp_capture *capture, CUstream stream, gp_node node,
                              GError **error);

// Device memory that lives as long as the graph. Persistent kernels must be parked.
gboolean gp_capture_allocate(gp_gpu *gpu, gp_capture *capture, size_t bytes, CUdeviceptr *memory,
                             GError **error);

// Counts the module's graphs that still exist; with `unadopted`, those that cannot follow new code.
guint gp_captures_alive(gp_gpu *gpu, const gp_module *module, gboolean unadopted);

// Frees the records of graphs that are gone, or with `all`, lets go of every record.
// Persistent kernels must be parked.
void gp_captures_sweep(gp_gpu *gpu, gp_module *module, gboolean all);

#endif
