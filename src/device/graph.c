#include "device/graph.h"

typedef struct node {
    CUgraphNode node;
    gp_kernel *kernel;
    CUfunction function;
} node;

struct gp_graph {
    gp_gpu *gpu;
    CUgraph copy; // it also keeps the captures, with their scratch memory
    GMutex lock;  // for the rest; CUDA's graph objects are not thread-safe
    CUgraphExec exec;
    GArray *nodes;
    GPtrArray *held; // the modules that the nodes or `exec` point at
    gboolean stale;  // `copy` has changes that `exec` lacks
};

static gp_kernel *adopt_from(gp_module *module, CUgraph captured, CUfunction function) {
    for (guint i = 0; i < module->captures->len; i++) {
        gp_capture *capture = module->captures->pdata[i];
        capture->adopted |= capture->graph == captured;
    }
    return g_hash_table_lookup(module->owners, function);
}

static gp_kernel *adopt(gp_gpu *gpu, CUgraph captured, CUfunction function) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&gpu->lock);
    gp_kernel *kernel = adopt_from(gp_live_module(gpu), captured, function);
    for (guint i = 0; !kernel && i < gpu->retired->len; i++)
        kernel = adopt_from(gpu->retired->pdata[i], captured, function);
    return kernel;
}

static gboolean find_nodes(gp_graph *graph, CUgraph captured, CUgraph within, GError **error) {
    gp_gpu *gpu = graph->gpu;
    size_t count = 0;
    if (!GP_CU(gpu, error, GraphGetNodes, within, NULL, &count))
        return FALSE;
    g_autofree CUgraphNode *all = g_new0(CUgraphNode, count);
    if (count && !GP_CU(gpu, error, GraphGetNodes, within, all, &count))
        return FALSE;
    for (size_t i = 0; i < count; i++) {
        CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
        CUgraph child = NULL;
        CUDA_KERNEL_NODE_PARAMS parameters = {0};
        if (!GP_CU(gpu, error, GraphNodeGetType, all[i], &type) ||
            (type == CU_GRAPH_NODE_TYPE_GRAPH &&
             !(GP_CU(gpu, error, GraphChildGraphNodeGetGraph, all[i], &child) &&
               find_nodes(graph, captured, child, error))) ||
            (type == CU_GRAPH_NODE_TYPE_KERNEL &&
             !GP_CU(gpu, error, GraphKernelNodeGetParams, all[i], &parameters)))
            return FALSE;
        const node found = {all[i], adopt(gpu, captured, parameters.func), parameters.func};
        if (found.kernel)
            g_array_append_val(graph->nodes, found);
    }
    return TRUE;
}

gp_graph *gp_graph_new(gp_gpu *gpu, CUgraph captured, GError **error) {
    gp_graph *graph = g_new0(gp_graph, 1);
    graph->gpu = gpu;
    graph->nodes = g_array_new(FALSE, FALSE, sizeof(node));
    graph->held = g_ptr_array_new();
    g_mutex_init(&graph->lock);
    g_auto(gp_visit) visit = {0};
    if (gp_visit_begin(&visit, gpu, TRUE, error) &&
        GP_CU(gpu, error, GraphClone, &graph->copy, captured) &&
        find_nodes(graph, captured, graph->copy, error) &&
        GP_CU(gpu, error, GraphInstantiateWithFlags, &graph->exec, graph->copy, 0))
        return graph;
    gp_graph_free(graph);
    return NULL;
}

// Lets go of all held modules but the last `kept`.
static void release_modules(gp_graph *graph, guint kept) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&graph->gpu->lock);
    while (graph->held->len > kept)
        ((gp_module *)g_ptr_array_steal_index(graph->held, 0))->holders--;
}

void gp_graph_free(gp_graph *graph) {
    g_auto(gp_visit) visit = {0};
    gp_visit_begin(&visit, graph->gpu, TRUE, NULL);
    if (graph->exec)
        graph->gpu->cu.GraphExecDestroy(graph->exec);
    if (graph->copy)
        graph->gpu->cu.GraphDestroy(graph->copy);
    release_modules(graph, 0);
    g_ptr_array_unref(graph->held);
    g_array_unref(graph->nodes);
    g_mutex_clear(&graph->lock);
    g_free(graph);
}

static gboolean retarget(gp_graph *graph, node *old, CUfunction function, gp_pass *pass,
                         GError **error) {
    gp_gpu *gpu = graph->gpu;
    g_mutex_lock(&gpu->lock);
    if (!g_ptr_array_find(graph->held, pass->module, NULL)) {
        g_ptr_array_add(graph->held, pass->module);
        pass->module->holders++;
    }
    g_mutex_unlock(&gpu->lock);
    CUDA_KERNEL_NODE_PARAMS parameters;
    if (!gp_visit_relax(&pass->visit, error) ||
        !GP_CU(gpu, error, GraphKernelNodeGetParams, old->node, &parameters))
        return FALSE;
    parameters.func = function;
    parameters.kern = NULL;
    if (!GP_CU(gpu, error, GraphKernelNodeSetParams, old->node, &parameters))
        return FALSE;
    old->function = function;
    graph->stale = TRUE;
    return TRUE;
}

// An update is refused if, say, a kernel has gained launches of its own.
static gboolean update(gp_graph *graph, GError **error) {
    gp_gpu *gpu = graph->gpu;
    CUgraphExecUpdateResultInfo result;
    if (gpu->cu.GraphExecUpdate(graph->exec, graph->copy, &result) != CUDA_SUCCESS) {
        CUgraphExec fresh = NULL;
        if (!GP_CU(gpu, error, GraphInstantiateWithFlags, &fresh, graph->copy, 0))
            return FALSE;
        gpu->cu.GraphExecDestroy(graph->exec);
        graph->exec = fresh;
    }
    graph->stale = FALSE;
    release_modules(graph, 1);
    return TRUE;
}

gboolean gp_graph_launch(gp_graph *graph, CUstream stream, GError **error) {
    gp_gpu *gpu = graph->gpu;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&graph->lock);
    g_auto(gp_pass) pass = {0};
    if (!gp_pass_begin_uncaptured(&pass, gpu, stream, "a graph's launch", error))
        return FALSE;
    GP_EACH(node, each, graph->nodes) {
        CUfunction function = gp_kernel_function(each->kernel, &pass.visit, error);
        if (!function ||
            (function != each->function && !retarget(graph, each, function, &pass, error)))
            return FALSE;
        gp_device_note_launch(&gpu->device, gp_kernel_label(each->kernel));
    }
    return (!graph->stale || (gp_visit_relax(&pass.visit, error) && update(graph, error))) &&
           GP_CU(gpu, error, GraphLaunch, graph->exec, stream);
}
