#include "cudart/executable.h"

#include "cudart/errors.h"
#include "cudart/memory.h"
#include "cudart/submit.h"

GP_WRAPPED(cudaGraphAddKernelNode);
GP_WRAPPED(cudaGraphDestroy);
GP_WRAPPED(cudaGraphDestroyNode);
GP_WRAPPED(cudaGraphLaunch);

// What the executable has for one node. All but `lost` is NULL unless it can reach a plugin.
typedef struct node_state {
    gp_cudart_device *device;
    plugin_kernel *kernel;
    cudaGraphNode_t copy; // holds its parameters, which cannot be read back from an executable
    CUfunction function;  // the one that it has, if that is known
    atomic_bool lost;
} node_state;

// The executable's nodes on one device.
typedef struct binding {
    gp_cudart_device *device;
    uint64_t generation; // that its nodes were last pointed at
    cudaGraph_t pin;     // an empty graph, which keeps that generation loaded
    size_t first, end;   // the nodes that have been given other parameters since are among these
    bool launched;       // since then
} binding;

typedef struct place {
    cudaGraphNode_t node;
    size_t index;
} place;

struct gp_cudart_executable {
    cudaGraphExec_t handle;
    gp_cudart_nodes list;
    node_state *states;
    place *places;      // by node
    cudaGraph_t copies; // never run
    binding *bindings;
    size_t binding_count;
};

static int by_node(const void *a, const void *b) {
    const uintptr_t first = (uintptr_t)((const place *)a)->node;
    const uintptr_t second = (uintptr_t)((const place *)b)->node;
    return (first > second) - (first < second);
}

gp_cudart_executable *gp_cudart_executable_new(cudaGraphExec_t handle, gp_cudart_nodes list) {
    gp_cudart_executable *executable = gp_cudart_allocate(1, sizeof *executable);
    executable->handle = handle;
    executable->list = list;
    executable->states = gp_cudart_allocate(list.count, sizeof(node_state));
    executable->places = gp_cudart_allocate(list.count, sizeof(place));
    for (size_t i = 0; i < list.count; i++)
        executable->places[i] = (place){list.entries[i].node, i};
    qsort(executable->places, list.count, sizeof(place), by_node);
    return executable;
}

void gp_cudart_executable_free(gp_cudart_executable *executable) {
    for (size_t i = 0; i < executable->binding_count; i++) {
        if (executable->bindings[i].pin)
            real_cudaGraphDestroy(executable->bindings[i].pin);
    }
    if (executable->copies)
        real_cudaGraphDestroy(executable->copies);
    free(executable->bindings);
    free(executable->states);
    free(executable->places);
    free(executable->list.entries);
    free(executable);
}

static binding *binding_for(const gp_cudart_executable *executable,
                            const gp_cudart_device *device) {
    for (size_t i = 0; i < executable->binding_count; i++) {
        if (executable->bindings[i].device == device)
            return &executable->bindings[i];
    }
    return NULL;
}

bool gp_cudart_executable_uses(const gp_cudart_executable *executable,
                               const gp_cudart_device *device) {
    return binding_for(executable, device) != NULL;
}

static size_t index_of(const gp_cudart_executable *executable, cudaGraphNode_t node) {
    const place *found = bsearch(&(place){.node = node}, executable->places, executable->list.count,
                                 sizeof(place), by_node);
    return found ? found->index : executable->list.count;
}

void gp_cudart_executable_lose(gp_cudart_executable *executable, cudaGraphNode_t node) {
    const size_t at = index_of(executable, node);
    for (size_t i = 0; at < executable->list.count && i <= executable->list.entries[at].inside; i++)
        executable->states[at + i].lost = true;
}

// Leaves `state->kernel` NULL, or else ready for its copy.
static cudaError_t reassign(gp_cudart_executable *executable, node_state *state,
                            gp_cudart_device *device, const gp_cudart_kernel *kernel) {
    if (state->copy)
        real_cudaGraphDestroyNode(state->copy);
    state->copy = NULL;
    state->kernel = NULL;
    state->function = NULL;
    state->device = NULL;
    const cudaError_t code =
        device ? gp_cudart_kernel_on(device, kernel, &state->kernel) : cudaSuccess;
    if (!state->kernel)
        return code;
    state->device = device;
    if (!binding_for(executable, device)) {
        executable->bindings =
            gp_cudart_resize(executable->bindings, executable->binding_count + 1, sizeof(binding));
        executable->bindings[executable->binding_count++] = (binding){.device = device};
    }
    binding *own = binding_for(executable, device);
    const size_t index = (size_t)(state - executable->states);
    own->first = own->end && own->first < index ? own->first : index;
    own->end = own->end > index ? own->end : index + 1;
    return executable->copies ? cudaSuccess : cudaGraphCreate(&executable->copies, 0);
}

// The CUDA runtime's errors have the driver's numbers.
static cudaError_t from_driver(CUresult result) {
    return result ? gp_cudart_fail((cudaError_t)result,
                                   "a graph's kernel node cannot take the live generation's kernel")
                  : cudaSuccess;
}

typedef struct own_function {
    CUmodule module;
    const char *symbol;
    CUfunction function;
    CUresult result;
} own_function;

// The driver loads a kernel when it is first asked for, and then waits for those that are running.
static bool load_own_function(plugin_work *work, void *data) {
    own_function *own = data;
    if (plugin_work_park(work))
        own->result = gp_cudart_cu()->ModuleGetFunction(&own->function, own->module, own->symbol);
    return false;
}

static cudaError_t find_own_function(const gp_cudart_device *device, const gp_cudart_kernel *kernel,
                                     CUfunction *function) {
    gp_cudart_handle *handle = gp_cudart_handle_of(device, kernel);
    own_function own = {device->module, kernel->symbol, handle->own_function, CUDA_SUCCESS};
    const cudaError_t code =
        own.function ? cudaSuccess
                     : gp_cudart_submit(device, PLUGIN_NO_STREAM, load_own_function, &own);
    if (code || own.result)
        return code ? code : from_driver(own.result);
    handle->own_function = own.function;
    *function = own.function;
    return cudaSuccess;
}

// The copy gets the program's own function, which unlike a generation's is never unloaded.
static cudaError_t copy_node(gp_cudart_executable *executable, node_state *state,
                             cudaGraphNode_t from) {
    gp_cudart_launch launch = gp_cudart_read_node(from);
    const cudaError_t code = reassign(executable, state, launch.device, launch.kernel);
    if (code || !state->kernel)
        return code;
    state->function = launch.parameters.func;
    launch.parameters.kern = NULL;
    const cudaError_t found =
        find_own_function(launch.device, launch.kernel, &launch.parameters.func);
    return found ? found
                 : from_driver(gp_cudart_cu()->GraphAddKernelNode(&state->copy, executable->copies,
                                                                  NULL, 0, &launch.parameters));
}

typedef struct request {
    gp_cudart_executable *executable;
    binding *binding;                  // NULL if no node is on this device
    __typeof__(cudaGraphLaunch) *call; // NULL only to bring the nodes up to date
    cudaStream_t stream;
    cudaError_t result;
} request;

static cudaError_t point_node(const gp_cudart_executable *executable, size_t index,
                              CUfunction function) {
    const gp_cudart_driver *cu = gp_cudart_cu();
    node_state *state = &executable->states[index];
    if (state->lost)
        return gp_cudart_fail(cudaErrorGraphExecUpdateFailure,
                              "this graph cannot follow the latest commit, since one of its kernel "
                              "nodes has been destroyed or replaced; instantiate it again");
    CUDA_KERNEL_NODE_PARAMS parameters = {0};
    CUresult result = cu->GraphKernelNodeGetParams(state->copy, &parameters);
    parameters.func = function;
    parameters.kern = NULL;
    if (!result)
        result = cu->GraphExecKernelNodeSetParams(
            executable->handle, executable->list.entries[index].node, &parameters);
    state->function = result ? NULL : function;
    return from_driver(result);
}

// False if it must be given up, for a failure of the work's or with `r->result` set.
static bool follow(plugin_work *work, request *r, size_t first, size_t end) {
    const gp_cudart_executable *executable = r->executable;
    r->binding->launched = false;
    for (size_t i = first; i < end; i++) {
        const node_state *state = &executable->states[i];
        if (state->device != r->binding->device)
            continue;
        CUfunction function = plugin_work_function(work, state->kernel);
        if (!function)
            return false;
        if (function != state->function && (r->result = point_node(executable, i, function)))
            return false;
    }
    r->binding->first = r->binding->end = 0;
    if (r->binding->generation == plugin_work_generation(work))
        return true;
    cudaGraph_t pin = NULL;
    if ((r->result = cudaGraphCreate(&pin, 0)))
        return false;
    const bool retained = plugin_work_retain(work, pin);
    cudaGraph_t unused = retained ? r->binding->pin : pin;
    if (unused)
        real_cudaGraphDestroy(unused);
    if (retained) {
        r->binding->pin = pin;
        r->binding->generation = plugin_work_generation(work);
    }
    return retained;
}

// A first launch asks for every kernel again, since that is what parks persistent kernels for it.
static bool bring_up_to_date(plugin_work *work, request *r, bool launching) {
    const binding *b = r->binding;
    if (b->generation != plugin_work_generation(work) || (launching && (!b->launched || b->end)))
        return follow(work, r, 0, r->executable->list.count);
    return !b->end || follow(work, r, b->first, b->end);
}

static bool run(plugin_work *work, void *data) {
    request *r = data;
    const bool launching = r->call == real_cudaGraphLaunch;
    if ((r->binding && !bring_up_to_date(work, r, launching)) || !r->call)
        return false;
    r->result = r->call(r->executable->handle, r->stream);
    if (!launching || r->result)
        return false;
    if (r->binding)
        r->binding->launched = true;
    return true;
}

static cudaError_t submit(const gp_cudart_device *device, request r) {
    const cudaError_t code =
        gp_cudart_submit(device, r.call ? r.stream : PLUGIN_NO_STREAM, run, &r);
    return code ? code : r.result;
}

static cudaError_t follow_all_but(gp_cudart_executable *executable, const binding *left) {
    cudaError_t code = cudaSuccess;
    for (size_t i = 0; !code && i < executable->binding_count; i++) {
        binding *each = &executable->bindings[i];
        if (each != left)
            code = each->device->ended
                       ? gp_cudart_fail(cudaErrorContextIsDestroyed,
                                        "a device that this graph uses has been reset")
                       : submit(each->device, (request){executable, .binding = each});
    }
    return code;
}

cudaError_t gp_cudart_executable_update(gp_cudart_executable *executable, cudaGraphNode_t child,
                                        cudaGraph_t graph) {
    const gp_cudart_nodes *own = &executable->list;
    const size_t first = child ? index_of(executable, child) + 1 : 0;
    gp_cudart_nodes given = {0};
    cudaError_t code = gp_cudart_list_nodes(graph, &given);
    if (!code && (first > own->count ||
                  given.count != (child ? own->entries[first - 1].inside : own->count)))
        code = gp_cudart_fail(cudaErrorGraphExecUpdateFailure,
                              "the graph's nodes cannot be paired with those that were "
                              "instantiated; instantiate it again");
    for (size_t i = 0; !code && i < given.count; i++) {
        if (given.entries[i].is_kernel)
            code = copy_node(executable, &executable->states[first + i], given.entries[i].node);
    }
    free(given.entries);
    return code ? code : follow_all_but(executable, NULL);
}

cudaError_t gp_cudart_executable_set(gp_cudart_executable *executable, cudaGraphNode_t node,
                                     const struct cudaKernelNodeParams *parameters) {
    const size_t at = index_of(executable, node);
    if (at == executable->list.count)
        return cudaSuccess;
    node_state *state = &executable->states[at];
    const gp_cudart_kernel *kernel = gp_cudart_find_kernel(parameters->func);
    cudaError_t code =
        reassign(executable, state, kernel ? gp_cudart_start_device() : NULL, kernel);
    if (code || !state->kernel)
        return code;
    code = real_cudaGraphAddKernelNode(&state->copy, executable->copies, NULL, 0, parameters);
    return code ? code : follow_all_but(executable, NULL);
}

cudaError_t gp_cudart_executable_submit(gp_cudart_executable *executable,
                                        __typeof__(cudaGraphLaunch) *call, cudaStream_t stream) {
    const gp_cudart_device *device = gp_cudart_start_device();
    binding *here = binding_for(executable, device);
    const cudaError_t code = follow_all_but(executable, here);
    if (code || !device)
        return code ? code : call(executable->handle, stream);
    return submit(device, (request){executable, here, call, stream, cudaSuccess});
}
