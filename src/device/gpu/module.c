#include "device/gpu/module.h"

#include "base/thread.h"
#include "device/gpu/capture.h"
#include "device/gpu/persistent.h"
#include "device/gpu/placement.h"
#include "device/gpu/table.h"

enum { GRAPH_GRACE_MS = 100 };

// With `release` FALSE, a graph of the program's still needs all that the driver has of it.
static void free_module(gp_gpu *gpu, gp_module *module, gboolean release) {
    if (release) {
        GP_RELEASE(gpu, ModuleUnload, module->module);
        GP_RELEASE(gpu, EventDestroy, module->drained);
    }
    gp_captures_sweep(gpu, module, TRUE);
    gp_table_free(gpu, module->table, release);
    if (module->placement)
        gp_placement_free(gpu, module->placement, release);
    gp_image_free(module->generation.image);
    g_free(module->targets);
    g_ptr_array_unref(module->captures);
    g_clear_pointer(&module->launched, g_hash_table_unref);
    g_free(module);
    gpu->device.generations_loaded--;
}

void gp_module_discard(gp_device *device, gp_generation *generation) {
    gp_gpu *gpu = (gp_gpu *)device;
    gp_streams_untrack(gpu);
    // An unload would wait for persistent kernels, so it is left to the next load.
    GP_LOCK_SCOPE(&gpu->lock);
    g_ptr_array_add(gpu->retired, generation);
}

gboolean gp_module_is_loaded(gp_gpu *gpu, const struct CUmod_st *module) {
    GP_LOCK_SCOPE(&gpu->lock);
    for (guint i = 0; i < gpu->retired->len; i++) {
        if (((const gp_module *)gpu->retired->pdata[i])->module == module)
            return TRUE;
    }
    return gp_live_module(gpu)->module == module;
}

// Only the thread that loads takes modules off the list.
static void unload_unused(gp_gpu *gpu) {
    if (gpu->device.live)
        gp_captures_sweep(gpu, gp_live_module(gpu), FALSE);
    for (guint i = gpu->retired->len; i > 0; i--) {
        gp_module *module = gpu->retired->pdata[i - 1];
        gp_captures_sweep(gpu, module, FALSE);
        const gboolean idle = gpu->cu.EventQuery(module->drained) == CUDA_SUCCESS;
        gp_mutex_lock(&gpu->lock);
        const gboolean unused = idle && !module->holders && !module->captures->len;
        if (unused)
            g_ptr_array_remove_index(gpu->retired, i - 1);
        gp_mutex_unlock(&gpu->lock);
        if (unused)
            free_module(gpu, module, TRUE);
    }
    gp_homes_trim(gpu);
}

gboolean gp_modules_unload_all(gp_gpu *gpu) {
    if (gpu->device.live)
        g_ptr_array_add(gpu->retired, g_steal_pointer(&gpu->device.live));
    // The driver tells of a graph's end a moment after the program has destroyed it.
    const gint64 start = g_get_monotonic_time();
    gboolean all = TRUE;
    for (guint i = 0; i < gpu->retired->len; i++) {
        gp_module *module = gpu->retired->pdata[i];
        while (gp_captures_alive(gpu, module, FALSE) && gp_ms_since(start) < GRAPH_GRACE_MS)
            g_usleep(G_TIME_SPAN_MILLISECOND);
        const gboolean needed = gp_captures_alive(gpu, module, FALSE) > 0;
        free_module(gpu, module, !needed);
        all &= !needed;
    }
    return all;
}

// The stack limit belongs to the program too, so it is only ever raised. With recursion the linker
// cannot size a kernel's stack, and the limit is all there is. A known stack makes the driver raise
// it at the launch, which waits for running kernels; but that memory is set aside for every thread
// of the GPU, so it is taken in advance only to spare persistent kernels another pause.
static gboolean make_stack(gp_gpu *gpu, const gp_image *image, gboolean *enough, GError **error) {
    size_t known = 0;
    size_t recursive = 0;
    for (guint i = 0; i < image->linked->count; i++) {
        const guint32 stack = image->linked->symbols[i].stack;
        if (stack == GP_UNKNOWN_STACK)
            recursive = image->stack;
        else
            known = MAX(known, stack);
    }
    size_t limit = 0;
    if (!GP_CU(gpu, error, CtxGetLimit, &limit, CU_LIMIT_STACK_SIZE) ||
        (limit < recursive && !GP_CU(gpu, error, CtxSetLimit, CU_LIMIT_STACK_SIZE, recursive)))
        return FALSE;
    *enough =
        known <= MAX(limit, recursive) ||
        (gpu->shared->persistent->len && GP_CU(gpu, NULL, CtxSetLimit, CU_LIMIT_STACK_SIZE, known));
    return TRUE;
}

static gboolean load(gp_gpu *gpu, gp_module *module, GError **error) {
    gp_image *image = module->generation.image;
    gboolean enough_stack = FALSE;
    if (!make_stack(gpu, image, &enough_stack, error))
        return FALSE;
    if (!enough_stack || gp_calls_the_driver(image->linked))
        module->launched = g_hash_table_new(NULL, NULL);
    if (!GP_CU(gpu, error, ModuleLoadData, &module->module,
               g_bytes_get_data(image->linked->bytes, NULL)) ||
        !GP_CU(gpu, error, EventCreate, &module->drained, CU_EVENT_DISABLE_TIMING) ||
        !gp_kernels_preload(gpu, module, error) ||
        !gp_persistent_can_resume(gpu, module, NULL, error))
        return FALSE;
    // The load has just waited for the running kernels, so this is when an unload costs least.
    unload_unused(gpu);
    if (gp_streams_wait_for_untracked(gpu, error))
        module->table = gp_table_new(gpu, image->slots, error);
    return module->table && gp_place_module(gpu, module, error);
}

// From here until the module is published or discarded, all work is tracked.
gp_generation *gp_module_load(gp_device *device, gp_image *image, GError **error) {
    gp_gpu *gpu = (gp_gpu *)device;
    gp_module *module = g_new0(gp_module, 1);
    module->generation.image = image;
    module->captures = g_ptr_array_new();
    device->generations_loaded++;
    gp_streams_track(gpu);
    g_auto(gp_context_scope) scope = {0};
    if (!gp_context_enter(&scope, gpu, TRUE, error) || !load(gpu, module, error)) {
        free_module(gpu, module, TRUE);
        gp_streams_untrack(gpu);
        return NULL;
    }
    g_clear_pointer(&image->linked, gp_cubin_free);
    return &module->generation;
}
