// Launching kernels: once, persistently, or as a graph.
#include "api/kernels.h"
#include "base/error.h"
#include "base/sized.h"
#include "device/gpu/graph.h"
#include "device/gpu/persistent.h"

struct plugin_persistent {
    plugin_runtime *runtime;
    gp_persistent *persistent;
};

struct plugin_graph {
    plugin_runtime *runtime;
    gp_graph *graph;
};

static gp_gpu *begin_launch(const plugin_kernel *kernel, const plugin_launch_config *given,
                            plugin_launch_config *config, GError **error) {
    gp_gpu *gpu = gp_require_gpu(kernel->runtime, "launching a kernel", error);
    return gpu && gp_sized_read(config, sizeof *config, given, "plugin_launch_config", error) &&
                   gp_check_bad_calls(kernel->runtime, error)
               ? gpu
               : NULL;
}

typedef struct kernel_launch {
    gp_kernel *kernel;
    const plugin_launch_config *config;
    void *const *arguments;
    const gp_passed *passed;
} kernel_launch;

static gboolean enqueue_kernel(const void *data, GError **error) {
    const kernel_launch *work = data;
    return gp_kernel_launch(work->kernel, work->config, work->arguments, work->passed, error);
}

static plugin_status launch(plugin_kernel *kernel, const plugin_launch_config *given,
                            void *const *arguments, const gp_passed *passed, plugin_error **error) {
    GError *failure = NULL;
    plugin_launch_config config;
    gp_gpu *gpu = begin_launch(kernel, given, &config, &failure);
    const kernel_launch work = {kernel->kernel, &config, arguments, passed};
    if (gpu)
        gp_device_submit(&gpu->device, enqueue_kernel, &work, &failure);
    return gp_finish_call(kernel->runtime, failure, error);
}

plugin_status plugin_launch(plugin_kernel *kernel, const plugin_launch_config *config,
                            void *const *arguments, plugin_error **error) {
    GP_REQUIRE(kernel != NULL && config != NULL, error);
    GP_REQUIRE_OWN(kernel->runtime, error);
    return launch(kernel, config, arguments, NULL, error);
}

plugin_status plugin_launch_checked(plugin_kernel *kernel, const plugin_launch_config *config,
                                    void *const *arguments, const size_t *sizes, size_t count,
                                    plugin_error **error) {
    GP_REQUIRE(kernel != NULL && config != NULL && (!count || (arguments && sizes)), error);
    GP_REQUIRE_OWN(kernel->runtime, error);
    return launch(kernel, config, arguments, &(gp_passed){sizes, NULL, count}, error);
}

plugin_status plugin_launch_converted(plugin_kernel *kernel, const plugin_launch_config *config,
                                      void *const *arguments, const size_t *sizes,
                                      const plugin_argument_kind *kinds, size_t count,
                                      plugin_error **error) {
    GP_REQUIRE(kernel != NULL && config != NULL && (!count || (arguments && sizes && kinds)),
               error);
    GP_REQUIRE_OWN(kernel->runtime, error);
    return launch(kernel, config, arguments, &(gp_passed){sizes, kinds, count}, error);
}

plugin_status plugin_persistent_launch(plugin_kernel *kernel, const plugin_launch_config *config,
                                       void *const *arguments, plugin_persistent **persistent,
                                       plugin_error **error) {
    GP_REQUIRE(kernel != NULL && config != NULL && persistent != NULL, error);
    GP_REQUIRE_OWN(kernel->runtime, error);
    GError *failure = NULL;
    plugin_launch_config own;
    gp_gpu *gpu = begin_launch(kernel, config, &own, &failure);
    const plugin_persistent made = {
        kernel->runtime,
        gpu ? gp_persistent_launch(gpu, kernel->kernel, &own, arguments, &failure) : NULL};
    *persistent = made.persistent ? g_memdup2(&made, sizeof made) : NULL;
    return gp_finish_call(kernel->runtime, failure, error);
}

plugin_status plugin_persistent_stop(plugin_persistent *persistent, plugin_error **error) {
    if (!persistent)
        return PLUGIN_OK;
    GP_REQUIRE_OWN(persistent->runtime, error);
    plugin_runtime *runtime = persistent->runtime;
    GError *failure = NULL;
    gp_persistent_stop((gp_gpu *)runtime->device, persistent->persistent, &failure);
    g_free(persistent);
    return gp_finish_call(runtime, failure, error);
}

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
