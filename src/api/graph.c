// Graphs that follow new code.
#include "device/gpu/graph.h"
#include "transaction/runtime.h"

struct plugin_graph {
    plugin_runtime *runtime;
    gp_graph *graph;
};

plugin_status plugin_graph_create(plugin_runtime *runtime, struct CUgraph_st *captured,
                                  plugin_graph **graph, plugin_error **error) {
    GP_REQUIRE(runtime != NULL && captured != NULL && graph != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    GError *failure = NULL;
    gp_gpu *gpu = gp_require_gpu(runtime, "a graph", &failure);
    const plugin_graph made = {runtime, gpu ? gp_graph_new(gpu, captured, &failure) : NULL};
    *graph = made.graph ? g_memdup2(&made, sizeof made) : NULL;
    return gp_finish_call(runtime, failure, error);
}

typedef struct graph_launch {
    gp_graph *graph;
    plugin_stream stream;
} graph_launch;

static gboolean enqueue_graph(const void *data, GError **error) {
    const graph_launch *work = data;
    return gp_graph_launch(work->graph, work->stream, error);
}

plugin_status plugin_graph_launch(plugin_graph *graph, plugin_stream stream, plugin_error **error) {
    GP_REQUIRE(graph != NULL, error);
    GP_REQUIRE_OWN(graph->runtime, error);
    GError *failure = NULL;
    if (gp_check_health(graph->runtime, &failure))
        gp_device_submit(graph->runtime->device, enqueue_graph,
                         &(graph_launch){graph->graph, stream}, &failure);
    return gp_finish_call(graph->runtime, failure, error);
}

void plugin_graph_destroy(plugin_graph *graph) {
    if (graph && !gp_is_inherited(graph->runtime))
        gp_graph_free(graph->graph);
    g_free(graph);
}
