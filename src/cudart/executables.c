#include "cudart/executables.h"

#include "cudart/memory.h"

#include <pthread.h>
#include <stdint.h>
#include <string.h>

GP_WRAPPED(cudaGraphDestroy);

typedef struct entry {
    cudaGraphExec_t handle;
    gp_cudart_executable *executable;
    cudaGraph_t graph;
    bool graph_given_up;  // the program has destroyed it
    pthread_mutex_t lock; // for the executable
} entry;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static entry **entries; // in the order of their handles
static size_t count;

static size_t place_of(cudaGraphExec_t handle) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        const size_t middle = (low + high) / 2;
        if ((uintptr_t)entries[middle]->handle < (uintptr_t)handle)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_at(size_t place, cudaGraphExec_t handle) {
    return place < count && entries[place]->handle == handle;
}

static cudaError_t destroy_unless_used(cudaGraph_t graph) {
    bool used = false;
    for (size_t i = 0; i < count; i++) {
        if (entries[i]->graph == graph)
            used = entries[i]->graph_given_up = true;
    }
    if (used)
        return cudaSuccess;
    gp_cudart_forget_bodies(graph);
    return real_cudaGraphDestroy(graph);
}

static void remove_at(size_t place) {
    entry *gone = entries[place];
    memmove(entries + place, entries + place + 1, (--count - place) * sizeof(entry *));
    gp_cudart_executable_free(gone->executable);
    if (gone->graph_given_up)
        destroy_unless_used(gone->graph);
    pthread_mutex_destroy(&gone->lock);
    free(gone);
}

void gp_cudart_remove_executable(cudaGraphExec_t handle) {
    pthread_mutex_lock(&lock);
    const size_t place = place_of(handle);
    if (is_at(place, handle))
        remove_at(place);
    pthread_mutex_unlock(&lock);
}

cudaError_t gp_cudart_add_executable(cudaGraphExec_t handle, cudaGraph_t graph) {
    gp_cudart_remove_executable(handle); // an earlier one, which other code has destroyed
    gp_cudart_nodes list = {0};
    cudaError_t code = gp_cudart_list_nodes(graph, &list);
    if (code || !list.count) {
        free(list.entries);
        return code;
    }
    entry *added = gp_cudart_allocate(1, sizeof *added);
    *added = (entry){handle, gp_cudart_executable_new(handle, list), .graph = graph};
    pthread_mutex_init(&added->lock, NULL);
    code = gp_cudart_executable_update(added->executable, NULL, graph);
    pthread_mutex_lock(&lock);
    const size_t place = place_of(handle);
    entries = gp_cudart_resize(entries, count + 1, sizeof(entry *));
    memmove(entries + place + 1, entries + place, (count++ - place) * sizeof(entry *));
    entries[place] = added;
    pthread_mutex_unlock(&lock);
    return code;
}

void gp_cudart_forget_executables(const gp_cudart_device *device) {
    pthread_mutex_lock(&lock);
    for (size_t i = count; i > 0; i--) {
        if (gp_cudart_executable_uses(entries[i - 1]->executable, device))
            remove_at(i - 1);
    }
    pthread_mutex_unlock(&lock);
}

gp_cudart_executable *gp_cudart_lock_executable(cudaGraphExec_t handle, void **held) {
    pthread_mutex_lock(&lock);
    const size_t place = place_of(handle);
    entry *found = is_at(place, handle) ? entries[place] : NULL;
    pthread_mutex_unlock(&lock);
    *held = found;
    if (found)
        pthread_mutex_lock(&found->lock);
    return found ? found->executable : NULL;
}

cudaError_t gp_cudart_unlock_executable(void *held, cudaError_t result) {
    if (held)
        pthread_mutex_unlock(&((entry *)held)->lock);
    return result;
}

cudaError_t gp_cudart_destroy_graph(cudaGraph_t graph) {
    pthread_mutex_lock(&lock);
    const cudaError_t code = destroy_unless_used(graph);
    pthread_mutex_unlock(&lock);
    return code;
}

void gp_cudart_lose_node(cudaGraphNode_t node) {
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < count; i++)
        gp_cudart_executable_lose(entries[i]->executable, node);
    pthread_mutex_unlock(&lock);
}
