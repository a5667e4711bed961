#include "cudart/graph_nodes.h"

#include "cudart/memory.h"

#include <pthread.h>
#include <string.h>

// CUDA 12 has the forms that take an edge's data under other names.
#if CUDART_VERSION < 13000
#define cudaGraphNodeGetDependencies cudaGraphNodeGetDependencies_v2
#define cudaGraphNodeGetDependentNodes cudaGraphNodeGetDependentNodes_v2
#endif

typedef struct body {
    cudaGraph_t owner;
    cudaGraphNode_t node;
    cudaGraph_t graph;
} body;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static body *bodies;
static size_t body_count;

// Under the lock. A body can have conditional nodes too.
static void forget(cudaGraph_t owner, cudaGraphNode_t node) {
    for (size_t i = 0; i < body_count; i++) {
        const body each = bodies[i];
        if (!each.graph || (each.owner != owner && each.node != node))
            continue;
        bodies[i].graph = NULL;
        forget(each.graph, NULL);
    }
}

static void close_gaps(void) {
    size_t kept = 0;
    for (size_t i = 0; i < body_count; i++) {
        if (bodies[i].graph)
            bodies[kept++] = bodies[i];
    }
    body_count = kept;
}

void gp_cudart_note_bodies(cudaGraph_t graph, cudaGraphNode_t node,
                           const struct cudaConditionalNodeParams *conditional) {
    pthread_mutex_lock(&lock);
    forget(NULL, node); // an earlier node at this address
    close_gaps();
    bodies = gp_cudart_resize(bodies, body_count + conditional->size, sizeof *bodies);
    for (unsigned i = 0; i < conditional->size; i++)
        bodies[body_count++] = (body){graph, node, conditional->phGraph_out[i]};
    pthread_mutex_unlock(&lock);
}

void gp_cudart_forget_bodies(cudaGraph_t graph) {
    pthread_mutex_lock(&lock);
    forget(graph, NULL);
    close_gaps();
    pthread_mutex_unlock(&lock);
}

static cudaGraph_t body_of(cudaGraphNode_t node, size_t index) {
    cudaGraph_t found = NULL;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; !found && i < body_count; i++) {
        if (bodies[i].node == node && index-- == 0)
            found = bodies[i].graph;
    }
    pthread_mutex_unlock(&lock);
    return found;
}

// A walk from the nodes that nothing depends on, through their dependencies.
typedef struct walk {
    size_t count, reached;
    cudaGraphNode_t *sorted, *order, *scratch;
    cudaGraphEdgeData *edges;
    bool *seen; // in the order of `sorted`
} walk;

static int by_address(const void *a, const void *b) {
    return memcmp(a, b, sizeof(cudaGraphNode_t));
}

static void reach(walk *w, cudaGraphNode_t node) {
    const cudaGraphNode_t *found =
        bsearch(&node, w->sorted, w->count, sizeof(cudaGraphNode_t), by_address);
    if (found && !w->seen[found - w->sorted]) {
        w->seen[found - w->sorted] = true;
        w->order[w->reached++] = node;
    }
}

static cudaError_t put_in_order(cudaGraph_t graph, walk *w) {
    cudaError_t code = cudaGraphGetNodes(graph, w->scratch, &w->count);
    memcpy(w->sorted, w->scratch, w->count * sizeof(cudaGraphNode_t));
    qsort(w->sorted, w->count, sizeof(cudaGraphNode_t), by_address);
    for (size_t i = 0; !code && i < w->count; i++) {
        size_t dependents = 0;
        code = cudaGraphNodeGetDependentNodes(w->scratch[i], NULL, NULL, &dependents);
        if (!dependents)
            reach(w, w->scratch[i]);
    }
    for (size_t next = 0; !code && next < w->reached; next++) {
        size_t count = 0;
        code = cudaGraphNodeGetDependencies(w->order[next], NULL, NULL, &count);
        if (!code && count)
            code = cudaGraphNodeGetDependencies(w->order[next], w->scratch, w->edges, &count);
        for (size_t i = 0; !code && i < count; i++)
            reach(w, w->scratch[i]);
    }
    return code;
}

static cudaError_t add_node(cudaGraphNode_t node, gp_cudart_nodes *list) {
    enum cudaGraphNodeType type = cudaGraphNodeTypeEmpty;
    cudaError_t code = cudaGraphNodeGetType(node, &type);
    if (type != cudaGraphNodeTypeKernel && type != cudaGraphNodeTypeGraph &&
        type != cudaGraphNodeTypeConditional)
        return code;
    const size_t at = list->count++;
    list->entries = gp_cudart_resize(list->entries, list->count, sizeof *list->entries);
    cudaGraph_t inner = NULL;
    if (type == cudaGraphNodeTypeGraph) {
        code = cudaGraphChildGraphNodeGetGraph(node, &inner);
        code = code ? code : gp_cudart_list_nodes(inner, list);
    }
    for (size_t i = 0; type == cudaGraphNodeTypeConditional && !code && body_of(node, i); i++)
        code = gp_cudart_list_nodes(body_of(node, i), list);
    list->entries[at] =
        (gp_cudart_node){node, type == cudaGraphNodeTypeKernel, list->count - at - 1};
    return code;
}

cudaError_t gp_cudart_list_nodes(cudaGraph_t graph, gp_cudart_nodes *list) {
    walk w = {0};
    cudaError_t code = cudaGraphGetNodes(graph, NULL, &w.count);
    if (code || !w.count)
        return code;
    w.sorted = gp_cudart_allocate(3 * w.count, sizeof(cudaGraphNode_t));
    w.order = w.sorted + w.count;
    w.scratch = w.order + w.count;
    w.edges = gp_cudart_allocate(w.count, sizeof *w.edges);
    w.seen = gp_cudart_allocate(w.count, sizeof *w.seen);
    code = put_in_order(graph, &w);
    for (size_t i = 0; !code && i < w.reached; i++)
        code = add_node(w.order[i], list);
    free(w.sorted);
    free(w.edges);
    free(w.seen);
    return code;
}

gp_cudart_launch gp_cudart_read_node(cudaGraphNode_t node) {
    const gp_cudart_driver *cu = gp_cudart_cu();
    gp_cudart_launch launch = {0};
    CUDA_KERNEL_NODE_PARAMS *parameters = &launch.parameters;
    CUmodule module = NULL;
    const char *symbol = NULL;
    if (!cu || cu->GraphKernelNodeGetParams(node, parameters) ||
        (!parameters->func && cu->KernelGetFunction(&parameters->func, parameters->kern)) ||
        cu->FuncGetModule(&module, parameters->func) || cu->FuncGetName(&symbol, parameters->func))
        return launch;
    gp_cudart_device *device = gp_cudart_device_of(module);
    launch.kernel = device ? gp_cudart_find_symbol(symbol) : NULL;
    launch.device = launch.kernel ? device : NULL;
    return launch;
}
