#include "device/gpu/graph.h"

#include "base/error.h"
#include "device/gpu/persistent.h"

struct gp_graph {
    gp_gpu *gpu;
    CUgraph copy;  // it also keeps the captures, with their scratch memory
    gp_mutex lock; // for the rest; CUDA's graph objects are not thread-safe
    CUgraphExec exec;
    GArray *nodes;
    GPtrArray *held;   // the modules that the nodes or `exec` point at
    gboolean stale;    // `copy` has changes that `exec` lacks
    gboolean uploaded; // `exec` has been launched as it is
};

// The handles behind the nodes that have been captured from the library.
typedef struct owners {
    GHashTable *by_node;     // of the copy
    GHashTable *by_function; // for the nodes of child graphs, which were copied on their way in
    GHashTable *arguments;   // by function
    GHashTable *shared;      // the functions that have come from two handles
} owners;

static void add_owners(const gp_graph *graph, CUgraph captured, const gp_module *module,
                       const owners *known) {
    for (guint i = 0; i < module->captures->len; i++) {
        gp_capture *capture = module->captures->pdata[i];
        const gboolean this_one = capture->graph == captured && !capture->released;
        capture->adopted |= this_one;
        GP_EACH(const gp_node, each, capture->nodes) {
            CUgraphNode copied = NULL;
            if (this_one && each->node &&
                graph->gpu->cu.GraphNodeFindInClone(&copied, each->node, graph->copy) ==
                    CUDA_SUCCESS)
                g_hash_table_insert(known->by_node, copied, each->kernel);
            const gp_kernel *other = g_hash_table_lookup(known->by_function, each->function);
            if (other && other != each->kernel)
                g_hash_table_add(known->shared, each->function);
            g_hash_table_insert(known->arguments, each->function, g_array_ref(each->arguments));
            g_hash_table_insert(known->by_function, each->function, each->kernel);
        }
    }
}

static gboolean add_node(const gp_graph *graph, const owners *known, CUgraphNode node,
                         GError **error) {
    CUDA_KERNEL_NODE_PARAMS parameters = {0};
    if (!GP_CU(graph->gpu, error, GraphKernelNodeGetParams, node, &parameters))
        return FALSE;
    gp_node found = {node, g_hash_table_lookup(known->by_node, node), parameters.func,
                     g_hash_table_lookup(known->arguments, parameters.func)};
    if (!found.kernel && g_hash_table_contains(known->shared, found.function))
        return gp_fail(error, PLUGIN_ERROR_UNSUPPORTED,
                       "a copied node of the graph holds a kernel that two handles "
                       "have launched, so it is not known which to follow; pass the graph "
                       "that was captured");
    if (!found.kernel)
        found.kernel = g_hash_table_lookup(known->by_function, found.function);
    if (found.kernel && found.arguments) {
        g_array_ref(found.arguments);
        g_array_append_val(graph->nodes, found);
    }
    return TRUE;
}

static gboolean find_nodes(gp_graph *graph, const owners *known, CUgraph within, GError **error) {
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
        if (!GP_CU(gpu, error, GraphNodeGetType, all[i], &type) ||
            (type == CU_GRAPH_NODE_TYPE_GRAPH &&
             !(GP_CU(gpu, error, GraphChildGraphNodeGetGraph, all[i], &child) &&
               find_nodes(graph, known, child, error))) ||
            (type == CU_GRAPH_NODE_TYPE_KERNEL && !add_node(graph, known, all[i], error)))
            return FALSE;
    }
    return TRUE;
}

static gboolean adopt(gp_graph *graph, CUgraph captured, GError **error) {
    gp_gpu *gpu = graph->gpu;
    g_autoptr(GHashTable) by_node = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_function = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) shared = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) arguments =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    const owners known = {by_node, by_function, arguments, shared};
    gp_mutex_lock(&gpu->lock);
    add_owners(graph, captured, gp_live_module(gpu), &known);
    for (guint i = 0; i < gpu->retired->len; i++)
        add_owners(graph, captured, gpu->retired->pdata[i], &known);
    gp_mutex_unlock(&gpu->lock);
    return find_nodes(graph, &known, graph->copy, error);
}

gp_graph *gp_graph_new(gp_gpu *gpu, CUgraph captured, GError **error) {
    gp_graph *graph = g_new0(gp_graph, 1);
    graph->gpu = gpu;
    graph->nodes = g_array_new(FALSE, FALSE, sizeof(gp_node));
    graph->held = g_ptr_array_new();
    gp_mutex_init(&graph->lock, GP_RANK_GRAPH);
    g_auto(gp_context_scope) scope = {0};
    gp_persistent_try_park(&gpu->device);
    if (!gp_context_enter(&scope, gpu, TRUE, error) ||
        !GP_CU(gpu, error, GraphClone, &graph->copy, captured) || !adopt(graph, captured, error) ||
        !GP_CU(gpu, error, GraphInstantiateWithFlags, &graph->exec, graph->copy, 0))
        g_clear_pointer(&graph, gp_graph_free);
    gp_persistent_resume(&gpu->device);
    return graph;
}

// Lets go of all held modules but the last `kept`.
static void release_modules(gp_graph *graph, guint kept) {
    GP_LOCK_SCOPE(&graph->gpu->lock);
    while (graph->held->len > kept)
        ((gp_module *)g_ptr_array_steal_index(graph->held, 0))->holders--;
}

void gp_graph_free(gp_graph *graph) {
    g_auto(gp_context_scope) scope = {0};
    gp_context_enter(&scope, graph->gpu, TRUE, NULL);
    gp_persistent_try_park(&graph->gpu->device);
    GP_RELEASE(graph->gpu, GraphExecDestroy, graph->exec);
    GP_RELEASE(graph->gpu, GraphDestroy, graph->copy);
    gp_persistent_resume(&graph->gpu->device);
    release_modules(graph, 0);
    g_ptr_array_unref(graph->held);
    GP_EACH(const gp_node, each, graph->nodes)
        g_array_unref(each->arguments);
    g_array_unref(graph->nodes);
    gp_mutex_clear(&graph->lock);
    g_free(graph);
}

static gboolean retarget(gp_graph *graph, gp_node *old, CUfunction function,
                         gp_submission *submission, GError **error) {
    gp_gpu *gpu = graph->gpu;
    if (!gp_kernel_takes(old->kernel, old->arguments, "the graph", error))
        return FALSE;
    gp_mutex_lock(&gpu->lock);
    if (!g_ptr_array_find(graph->held, submission->module, NULL)) {
        g_ptr_array_add(graph->held, submission->module);
        submission->module->holders++;
    }
    gp_mutex_unlock(&gpu->lock);
    CUDA_KERNEL_NODE_PARAMS parameters;
    if (!gp_relax_capture_mode(&submission->scope, error) ||
        !GP_CU(gpu, error, GraphKernelNodeGetParams, old->node, &parameters))
        return FALSE;
    parameters.func = function;
    parameters.kern = NULL;
    if (!GP_CU(gpu, error, GraphKernelNodeSetParams, old->node, &parameters))
        return FALSE;
    old->function = function;
    graph->stale = TRUE;
    graph->uploaded = FALSE;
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
    GP_LOCK_SCOPE(&graph->lock);
    g_auto(gp_submission) submission = {0};
    if (!gp_submission_begin_uncaptured(&submission, gpu, stream, "a graph's launch", error))
        return FALSE;
    GP_EACH(gp_node, each, graph->nodes) {
        CUfunction function = gp_kernel_function(each->kernel, &submission.scope, error);
        if (!function ||
            (function != each->function && !retarget(graph, each, function, &submission, error)))
            return FALSE;
        gp_device_note_launch(&gpu->device, gp_kernel_label(each->kernel));
    }
    if ((!graph->uploaded && !gp_context_require_parked(gpu, error)) ||
        (graph->stale &&
         !(gp_relax_capture_mode(&submission.scope, error) && update(graph, error))) ||
        !GP_CU(gpu, error, GraphLaunch, graph->exec, stream))
        return FALSE;
    graph->uploaded = TRUE;
    return TRUE;
}
