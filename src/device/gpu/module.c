#include "device/gpu/module.h"

#include "base/thread.h"
#include "device/gpu/capture.h"
#include "device/gpu/persistent.h"

#include <builtin.h>
#include <string.h>

enum { PARAMETER_ALIGNMENT = 16, GRAPH_GRACE_MS = 100 };

static void forget(gp_gpu *gpu, gp_module *module) {
    gp_captures_sweep(gpu, module, TRUE);
    gp_image_free(module->generation.image);
    g_free(module->parameter_offsets);
    g_free(module->records);
    g_free(module->targets);
    g_array_unref(module->moves);
    g_hash_table_unref(module->variables);
    g_ptr_array_unref(module->captures);
    g_clear_pointer(&module->launched, g_hash_table_unref);
    g_free(module);
    gpu->device.generations_loaded--;
}

static void unload(gp_gpu *gpu, gp_module *module) {
    GP_RELEASE(gpu, ModuleUnload, module->module);
    GP_RELEASE(gpu, MemFree, module->memory);
    GP_RELEASE(gpu, EventDestroy, module->ready);
    GP_RELEASE(gpu, EventDestroy, module->drained);
    forget(gpu, module);
}

void gp_module_discard(gp_device *device, gp_generation *generation) {
    gp_gpu *gpu = (gp_gpu *)device;
    gp_module *module = (gp_module *)generation;
    // An unload would wait for persistent kernels, so it is left to the next load.
    g_mutex_lock(&gpu->lock);
    g_ptr_array_add(gpu->retired, module);
    g_mutex_unlock(&gpu->lock);
}

// Only the thread that loads takes modules off the list.
static void unload_unused(gp_gpu *gpu) {
    if (gpu->device.live)
        gp_captures_sweep(gpu, gp_live_module(gpu), FALSE);
    for (guint i = gpu->retired->len; i > 0; i--) {
        gp_module *module = gpu->retired->pdata[i - 1];
        gp_captures_sweep(gpu, module, FALSE);
        const gboolean idle = gpu->cu.EventQuery(module->drained) == CUDA_SUCCESS;
        g_mutex_lock(&gpu->lock);
        const gboolean unused = idle && !module->holders && !module->captures->len;
        if (unused)
            g_ptr_array_remove_index(gpu->retired, i - 1);
        g_mutex_unlock(&gpu->lock);
        if (unused)
            unload(gpu, module);
    }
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
        (needed ? forget : unload)(gpu, module);
        all &= !needed;
    }
    return all;
}

static gboolean find_symbol(gp_gpu *gpu, const gp_module *module, guint part, const char *symbol,
                            CUdeviceptr *address, GError **error) {
    g_autofree char *name = gp_image_symbol(module->generation.image, part, symbol);
    if (GP_CU(gpu, error, ModuleGetGlobal, address, NULL, module->module, name))
        return TRUE;
    g_prefix_error(error, "looking for %s: ", name);
    return FALSE;
}

static gboolean find_variable(gp_gpu *gpu, gp_module *module, guint part,
                              const gp_variable *variable, GError **error) {
    const guint pointers = variable->pointers ? variable->pointers->len : 0;
    gp_module_variable *found = g_malloc0(sizeof *found + pointers * sizeof(guint64));
    g_hash_table_insert(module->variables, (void *)variable, found);
    if (!find_symbol(gpu, module, part, variable->symbol, &found->address, error))
        return FALSE;
    if (!pointers)
        return TRUE;
    g_autofree guint8 *loaded = g_malloc(variable->shape.size);
    if (!GP_CU(gpu, error, MemcpyAsync, gp_address_of(loaded), found->address, variable->shape.size,
               gpu->stream) ||
        !GP_CU(gpu, error, StreamSynchronize, gpu->stream))
        return FALSE;
    for (guint i = 0; i < pointers; i++)
        memcpy(&found->pointers[i],
               loaded + g_array_index(variable->pointers, gp_relocation, i).offset,
               sizeof(guint64));
    return TRUE;
}

// Also counts the words that the handover may move for them.
static gboolean find_symbols(gp_gpu *gpu, gp_module *module, size_t *words, GError **error) {
    const gp_image *image = module->generation.image;
    for (guint part = 0; part < image->parts->len; part++) {
        GP_EACH(const gp_variable, variable,
                g_array_index(image->parts, gp_part, part).object->variables) {
            if (!find_variable(gpu, module, part, variable, error))
                return FALSE;
            *words += variable->pointers ? variable->pointers->len : 0;
        }
    }
    for (guint slot = 0; slot < image->slots->len; slot++) {
        const gp_slot_plan *plan = &g_array_index(image->slots, gp_slot_plan, slot);
        if (plan->export && !find_symbol(gpu, module, plan->part, plan->export->record,
                                         &module->records[slot], error))
            return FALSE;
        *words += plan->export ? 2 : 0;
    }
    GP_EACH(const gp_numbering, numbering, image->numberings) {
        gp_word_move move = {.value = numbering->slot};
        if (!find_symbol(gpu, module, numbering->part, numbering->record, &move.to, error))
            return FALSE;
        g_array_append_val(module->moves, move);
        ++*words;
    }
    return TRUE;
}

static gboolean make_table(gp_gpu *gpu, gp_module *module, size_t words, GError **error) {
    const GArray *slots = module->generation.image->slots;
    size_t size = slots->len * sizeof(gpuplug_entry);
    for (guint slot = 0; slot < slots->len; slot++) {
        const gp_export *export = g_array_index(slots, gp_slot_plan, slot).export;
        module->parameter_offsets[slot] = size;
        if (export && export->parameters)
            size += (g_bytes_get_size(export->parameters->defaults) + PARAMETER_ALIGNMENT - 1) /
                    PARAMETER_ALIGNMENT * PARAMETER_ALIGNMENT;
    }
    module->parameter_offsets[slots->len] = size;
    CUdeviceptr address = 0;
    if (!GP_CU(gpu, error, MemAlloc, &module->memory, size + words * sizeof(gp_word_move)) ||
        !find_symbol(gpu, module, 0, "gpuplug_module", &address, error))
        return FALSE;
    const gpuplug_state state = {gp_pointer_at(module->memory), gpu->device.signals, slots->len};
    return GP_CU(gpu, error, MemcpyAsync, address, gp_address_of(&state), sizeof state,
                 gpu->stream);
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

// The driver supplies printf(), malloc() and launches from the device, and may set up their buffers
// only at the first launch that needs them.
static gboolean calls_the_driver(const gp_cubin *linked) {
    for (guint i = 0; i < linked->count; i++) {
        if (linked->symbols[i].kind == GP_SYMBOL_FUNCTION && !linked->symbols[i].defined)
            return TRUE;
    }
    return FALSE;
}

static gboolean load(gp_gpu *gpu, gp_module *module, GError **error) {
    gp_image *image = module->generation.image;
    size_t words = 0;
    gboolean enough_stack = FALSE;
    if (!make_stack(gpu, image, &enough_stack, error))
        return FALSE;
    if (!enough_stack || calls_the_driver(image->linked))
        module->launched = g_hash_table_new(NULL, NULL);
    return GP_CU(gpu, error, ModuleLoadData, &module->module,
                 g_bytes_get_data(image->linked->bytes, NULL)) &&
           GP_CU(gpu, error, EventCreate, &module->ready, CU_EVENT_DISABLE_TIMING) &&
           GP_CU(gpu, error, EventCreate, &module->drained, CU_EVENT_DISABLE_TIMING) &&
           GP_CU(gpu, error, ModuleGetFunction, &module->move_words, module->module,
                 "gpuplug_move_words") &&
           find_symbols(gpu, module, &words, error) && gp_kernels_preload(gpu, module, error) &&
           gp_persistent_can_resume(gpu, module, NULL, error) &&
           make_table(gpu, module, words, error);
}

gp_generation *gp_module_load(gp_device *device, gp_image *image, GError **error) {
    gp_gpu *gpu = (gp_gpu *)device;
    gp_module *module = g_new0(gp_module, 1);
    module->generation.image = image;
    module->parameter_offsets = g_new0(size_t, image->slots->len + 1);
    module->records = g_new0(CUdeviceptr, image->slots->len);
    module->targets = g_malloc0_n(image->slots->len, sizeof *module->targets);
    module->moves = g_array_new(FALSE, FALSE, sizeof(gp_word_move));
    module->variables = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    module->captures = g_ptr_array_new();

    device->generations_loaded++;

    g_auto(gp_context_scope) scope = {0};
    if (!gp_context_enter(&scope, gpu, TRUE, error) || !load(gpu, module, error)) {
        unload(gpu, module);
        return NULL;
    }
    g_clear_pointer(&image->linked, gp_cubin_free);
    // The load has just waited for the running kernels, so this is when an unload costs least.
    unload_unused(gpu);
    return &module->generation;
}
