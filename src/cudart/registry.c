#include "cudart/registry.h"

#include "cudart/memory.h"
#include "cudart/wrap.h"

#include <fatbinary_section.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

typedef void **register_fatbin(void *wrapper);
typedef void register_function(void **handle, const char *host, char *device, const char *symbol,
                               int thread_limit, uint3 *thread, uint3 *block, dim3 *block_size,
                               dim3 *grid_size, int *warp_size);
GP_DECLARE_WRAPPED(register_fatbin, "__cudaRegisterFatBinary", register_fatbin);
GP_DECLARE_WRAPPED(register_function, "__cudaRegisterFunction", register_function);

typedef struct alias {
    const void *handle;
    const gp_cudart_kernel *_Atomic kernel;
    const void *owner;
    struct alias *next;
} alias;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const void *chosen_wrapper;
static void **chosen_handle;
static gp_cudart_program chosen;
static const gp_cudart_program *_Atomic settled; // `chosen`, which then no longer changes
static alias *_Atomic aliases;

// A static library can bring a device link of its own. The program's comes first on the linker's
// command line, so it has the lowest address.
void **wrap_register_fatbin(void *wrapper) {
    void **handle = real_register_fatbin(wrapper);
    const __fatBinC_Wrapper_t *contents = wrapper;
    pthread_mutex_lock(&lock);
    if (!settled && contents->version == FATBINC_LINK_VERSION &&
        (!chosen_wrapper || (uintptr_t)wrapper < (uintptr_t)chosen_wrapper)) {
        chosen_wrapper = wrapper;
        chosen_handle = handle;
        chosen.fatbins = (const void *const *)contents->filename_or_fatbins;
        chosen.count = 0;
    }
    pthread_mutex_unlock(&lock);
    return handle;
}

void wrap_register_function(void **handle, const char *host, char *device, const char *symbol,
                            int thread_limit, uint3 *thread, uint3 *block, dim3 *block_size,
                            dim3 *grid_size, int *warp_size) {
    real_register_function(handle, host, device, symbol, thread_limit, thread, block, block_size,
                           grid_size, warp_size);
    pthread_mutex_lock(&lock);
    if (!settled && handle == chosen_handle) {
        chosen.kernels = gp_cudart_resize(chosen.kernels, chosen.count + 1, sizeof *chosen.kernels);
        chosen.kernels[chosen.count++] = (gp_cudart_kernel){host, symbol, NULL};
    }
    pthread_mutex_unlock(&lock);
}

static int by_host(const void *a, const void *b) {
    const uintptr_t first = (uintptr_t)((const gp_cudart_kernel *)a)->host;
    const uintptr_t second = (uintptr_t)((const gp_cudart_kernel *)b)->host;
    return (first > second) - (first < second);
}

const gp_cudart_program *gp_cudart_own_program(void) {
    if (settled)
        return settled;
    pthread_mutex_lock(&lock);
    if (!settled && chosen.count) {
        qsort(chosen.kernels, chosen.count, sizeof *chosen.kernels, by_host);
        settled = &chosen;
    }
    pthread_mutex_unlock(&lock);
    return settled;
}

static alias *find_alias(const void *handle) {
    alias *found = aliases;
    while (found && found->handle != handle)
        found = found->next;
    return found;
}

const gp_cudart_kernel *gp_cudart_find_kernel(const void *handle) {
    const gp_cudart_program *program = gp_cudart_own_program();
    if (!program)
        return NULL;
    if ((uintptr_t)handle - (uintptr_t)program->kernels < program->count * sizeof *program->kernels)
        return handle;
    const gp_cudart_kernel wanted = {.host = handle};
    const gp_cudart_kernel *found =
        bsearch(&wanted, program->kernels, program->count, sizeof wanted, by_host);
    const alias *other = found ? NULL : find_alias(handle);
    return other ? other->kernel : found;
}

void gp_cudart_note_own_handle(const gp_cudart_kernel *kernel, void *handle) {
    chosen.kernels[kernel - chosen.kernels].own_handle = handle;
}

const gp_cudart_kernel *gp_cudart_find_symbol(const char *symbol) {
    const gp_cudart_program *program = gp_cudart_own_program();
    for (size_t i = 0; program && i < program->count; i++) {
        if (strcmp(program->kernels[i].symbol, symbol) == 0)
            return &program->kernels[i];
    }
    return NULL;
}

void gp_cudart_add_alias(const void *handle, const gp_cudart_kernel *kernel, const void *owner) {
    pthread_mutex_lock(&lock);
    alias *entry = find_alias(handle);
    if (entry) {
        entry->kernel = kernel;
        entry->owner = owner;
    } else {
        entry = gp_cudart_allocate(1, sizeof *entry);
        *entry = (alias){handle, kernel, owner, aliases};
        aliases = entry;
    }
    pthread_mutex_unlock(&lock);
}

void gp_cudart_drop_aliases(const void *owner) {
    pthread_mutex_lock(&lock);
    for (alias *entry = aliases; entry; entry = entry->next) {
        if (entry->owner == owner)
            entry->kernel = NULL;
    }
    pthread_mutex_unlock(&lock);
}
