#include "device/gpu/homes.h"

#include "base/error.h"
#include "device/gpu/context.h"
#include "device/gpu/identities.h"
#include "toolchain/names.h"

enum {
    RETIRED_BYTES = 16 << 20,
    ALLOCATION_UNIT = 512, // the least that the driver takes, which it also aligns to half of
    // An object can outlive its class. Newer code that reads past the end of the old vtable then
    // finds null pointers, which it reports and does not call.
    VTABLE_PADDING = 1024,
};

struct gp_homes {
    GHashTable *by_identity;
    GHashTable *all;
    GQueue retired;
    size_t retired_bytes;
};

static void free_home(void *data) {
    gp_home *home = data;
    g_clear_pointer(&home->pointers, g_array_unref);
    g_free(home->key);
    g_free(home);
}

gp_homes *gp_homes_new(void) {
    gp_homes *homes = g_new0(gp_homes, 1);
    homes->by_identity = gp_identities_new();
    homes->all = g_hash_table_new_full(NULL, NULL, free_home, NULL);
    return homes;
}

static gboolean allocate(gp_gpu *gpu, gp_home *home, const gp_symbol *symbol, GError **error) {
    const size_t slack = symbol->alignment > ALLOCATION_UNIT / 2 ? symbol->alignment - 1 : 0;
    const size_t padding = home->permanent ? VTABLE_PADDING : 0;
    const size_t bytes = MAX(1, symbol->size + slack + padding);
    home->size = MAX(bytes, ALLOCATION_UNIT);
    if (!(symbol->managed
              ? GP_CU(gpu, error, MemAllocManaged, &home->allocation, bytes, CU_MEM_ATTACH_GLOBAL)
              : GP_CU(gpu, error, MemAlloc, &home->allocation, bytes)))
        return FALSE;
    home->address = (home->allocation + slack) & ~(CUdeviceptr)slack;
    if (!padding ||
        GP_CU(gpu, error, MemsetD8Async, home->address + symbol->size, 0, padding, gpu->stream))
        return TRUE;
    GP_RELEASE(gpu, MemFree, home->allocation);
    return FALSE;
}

// The program's linker drops the variables that nothing uses.
static gboolean adopt(gp_gpu *gpu, gp_home *home, const gp_storage *storage) {
    size_t size = 0;
    home->adopted = storage->programs && gpu->program &&
                    gpu->cu.ModuleGetGlobal(&home->address, &size, gpu->program,
                                            storage->definition->name) == CUDA_SUCCESS &&
                    size >= storage->definition->size;
    return home->adopted;
}

gp_home *gp_home_take(gp_gpu *gpu, const gp_storage *storage, GError **error) {
    gp_homes *homes = gpu->homes;
    gp_home *home = gp_identities_find(homes->by_identity, storage->home);
    if (home && home->retired.data) {
        g_queue_unlink(&homes->retired, &home->retired);
        home->retired.data = NULL;
        homes->retired_bytes -= home->size;
    } else if (!home) {
        gp_home made = {.permanent = gp_is_vtable(storage->definition)};
        if (!adopt(gpu, &made, storage) && !allocate(gpu, &made, storage->definition, error)) {
            g_autofree char *name = gp_demangle(storage->definition->name);
            g_prefix_error(error, "allocating the %zu bytes of '%s': ", storage->definition->size,
                           name);
            return NULL;
        }
        made.key = g_strdup(storage->home.key);
        home = g_memdup2(&made, sizeof made);
        g_hash_table_add(homes->all, home);
        gp_identities_add(homes->by_identity, storage->home, home);
    }
    home->modules++;
    return home;
}

static void destroy(gp_gpu *gpu, gp_home *home) {
    GP_RELEASE(gpu, MemFree, home->allocation);
    gp_identities_remove(gpu->homes->by_identity, home->key, home);
    g_hash_table_remove(gpu->homes->all, home);
}

void gp_home_give_back(gp_gpu *gpu, gp_home *home) {
    if (--home->modules || (home->published && home->permanent))
        return;
    if (!home->published || home->size > RETIRED_BYTES) {
        destroy(gpu, home);
        return;
    }
    home->retired.data = home;
    g_queue_push_tail_link(&gpu->homes->retired, &home->retired);
    gpu->homes->retired_bytes += home->size;
}

void gp_homes_trim(gp_gpu *gpu) {
    gp_homes *homes = gpu->homes;
    while (homes->retired_bytes > RETIRED_BYTES) {
        gp_home *oldest = g_queue_pop_head_link(&homes->retired)->data;
        homes->retired_bytes -= oldest->size;
        destroy(gpu, oldest);
    }
}

void gp_homes_release(gp_gpu *gpu) {
    GP_EACH_VALUE(const gp_home, home, gpu->homes->all) {
        if (!home->modules)
            GP_RELEASE(gpu, MemFree, home->allocation);
    }
}

void gp_homes_free(gp_homes *homes) {
    g_hash_table_unref(homes->by_identity);
    g_hash_table_unref(homes->all);
    g_free(homes);
}
