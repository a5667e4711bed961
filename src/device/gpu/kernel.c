#include "device/gpu/kernel.h"

#include "base/error.h"
#include "device/gpu/persistent.h"

#include <string.h>

typedef struct attribute {
    int name, value;
} attribute;

struct gp_kernel {
    gp_gpu *gpu;
    char *name;
    plugin_slot slot;
    atomic_bool warm;

    GMutex lock; // for the rest
    GArray *attributes;
    CUfunction function; // valid for this generation and target
    guint64 generation;
    plugin_slot target;
    guint arguments;
    GArray *sizes; // of those, or NULL
};

gp_kernel *gp_kernel_new(gp_gpu *gpu, const char *name, plugin_slot slot) {
    gp_kernel *kernel = g_new0(gp_kernel, 1);
    kernel->gpu = gpu;
    kernel->name = g_strdup(name);
    kernel->slot = slot;
    kernel->attributes = g_array_new(FALSE, FALSE, sizeof(attribute));
    g_mutex_init(&kernel->lock);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&gpu->lock);
    g_ptr_array_add(gpu->kernels, kernel);
    return kernel;
}

void gp_kernel_free(gp_kernel *kernel) {
    g_mutex_clear(&kernel->lock);
    g_array_unref(kernel->attributes);
    g_clear_pointer(&kernel->sizes, g_array_unref);
    g_free(kernel->name);
    g_free(kernel);
}

const char *gp_kernel_label(const gp_kernel *kernel) {
    return kernel->name;
}

void gp_kernel_preset_attribute(gp_kernel *kernel, int name, int value) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&kernel->lock);
    GP_EACH(attribute, known, kernel->attributes) {
        if (known->name == name) {
            known->value = value;
            return;
        }
    }
    g_array_append_val(kernel->attributes, ((attribute){name, value}));
}

// A kernel in one image.
typedef struct located {
    const gp_symbol *symbol; // NULL if it is not there
    guint part;
} located;

static located locate(const gp_kernel *kernel, const gp_module *module, plugin_slot target,
                      GError **error) {
    const gp_image *image = module->generation.image;
    const gp_slot_plan *plan = &g_array_index(image->slots, gp_slot_plan, target);
    located found = {plan->export ? plan->export->kernel : NULL, plan->part};
    if (!kernel->slot)
        found.symbol = gp_image_find_kernel(image, kernel->name, &found.part, error);
    else if (!found.symbol)
        gp_fail(error, PLUGIN_ERROR_NOT_FOUND, "the slot '%s' holds no kernel", kernel->name);
    return found;
}

static CUfunction fetch(gp_gpu *gpu, const gp_module *module, located place, GError **error) {
    g_autofree char *name =
        gp_image_symbol(module->generation.image, place.part, place.symbol->name);
    CUfunction function = NULL;
    return GP_CU(gpu, error, ModuleGetFunction, &function, module->module, name) ? function : NULL;
}

static CUfunction prepare(const gp_kernel *kernel, const gp_module *module, located place,
                          GError **error) {
    CUfunction function = fetch(kernel->gpu, module, place, error);
    if (!function)
        return NULL;
    GP_EACH(const attribute, each, kernel->attributes) {
        if (!GP_CU(kernel->gpu, error, FuncSetAttribute, function, (CUfunction_attribute)each->name,
                   each->value)) {
            g_prefix_error(error,
                           "the kernel '%s' cannot keep its attribute %d at %d: ", kernel->name,
                           each->name, each->value);
            return NULL;
        }
    }
    return function;
}

static gboolean preload(gp_kernel *kernel, const gp_module *module, GError **error) {
    const located place = kernel->warm ? locate(kernel, module, 0, NULL) : (located){0};
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&kernel->lock);
    return !place.symbol || prepare(kernel, module, place, error);
}

gboolean gp_kernels_preload(gp_gpu *gpu, gp_module *module, GError **error) {
    module->preloaded = gpu->warmed;
    g_mutex_lock(&gpu->lock);
    g_autofree gp_kernel **kernels =
        g_memdup2(gpu->kernels->pdata, gpu->kernels->len * sizeof(void *));
    const guint count = gpu->kernels->len;
    g_mutex_unlock(&gpu->lock);
    for (guint i = 0; i < count; i++) {
        if (!preload(kernels[i], module, error))
            return FALSE;
    }
    GP_EACH(const gp_slot_plan, plan, module->generation.image->slots) {
        if (plan->export && plan->export->kernel &&
            !fetch(gpu, module, (located){plan->export->kernel, plan->part}, error))
            return FALSE;
    }
    return TRUE;
}

// The count comes from the cubin: asking the driver past the end shows as an error in its tools.
static GArray *read_sizes(gp_gpu *gpu, CUfunction function, guint count, GError **error) {
    g_autoptr(GArray) sizes = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(size_t)), count);
    for (guint i = 0; i < count; i++) {
        size_t offset = 0;
        if (!GP_CU(gpu, error, FuncGetParamInfo, function, i, &offset,
                   &g_array_index(sizes, size_t, i)))
            return NULL;
    }
    return g_steal_pointer(&sizes);
}

// Takes `wanted`, which is NULL after a failure.
static gboolean compare_sizes(const gp_kernel *kernel, GArray *wanted, const GArray *sizes,
                              const char *holder, GError **error) {
    g_autoptr(GArray) owned = wanted;
    return owned &&
           ((owned->len == sizes->len &&
             (!sizes->len || memcmp(owned->data, sizes->data, sizes->len * sizeof(size_t)) == 0)) ||
            gp_fail(error, PLUGIN_ERROR_CONFLICT,
                    "the kernel '%s' now takes other arguments than %s has for it", kernel->name,
                    holder));
}

gboolean gp_kernel_takes(gp_kernel *kernel, const GArray *sizes, const char *holder,
                         GError **error) {
    return compare_sizes(kernel, gp_kernel_argument_sizes(kernel, error), sizes, holder, error);
}

gboolean gp_kernel_will_take(gp_kernel *kernel, const gp_module *module, const GArray *sizes,
                             const char *holder, GError **error) {
    if (kernel->slot) // whose interface never changes
        return TRUE;
    const located place = locate(kernel, module, 0, NULL);
    if (!place.symbol)
        return gp_fail(error, PLUGIN_ERROR_CONFLICT, "the kernel '%s' cannot go while %s needs it",
                       kernel->name, holder);
    CUfunction function = fetch(kernel->gpu, module, place, error);
    return function &&
           compare_sizes(kernel, read_sizes(kernel->gpu, function, place.symbol->arguments, error),
                         sizes, holder, error);
}

static CUfunction refresh(gp_kernel *kernel, gp_context_scope *scope, GError **error) {
    const gp_module *module = gp_live_module(kernel->gpu);
    const plugin_slot target = module->targets[kernel->slot];
    if (G_LIKELY(kernel->function && kernel->generation == module->generation.number &&
                 kernel->target == target))
        return kernel->function;
    const located place = locate(kernel, module, target, error);
    kernel->arguments = place.symbol ? place.symbol->arguments : 0;
    g_clear_pointer(&kernel->sizes, g_array_unref);
    kernel->function = place.symbol && gp_relax_capture_mode(scope, error)
                           ? prepare(kernel, module, place, error)
                           : NULL;
    kernel->generation = module->generation.number;
    kernel->target = target;
    return kernel->function;
}

CUfunction gp_kernel_function(gp_kernel *kernel, gp_context_scope *scope, GError **error) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&kernel->lock);
    return refresh(kernel, scope, error);
}

static CUfunction enter_and_get_function(gp_kernel *kernel, gp_context_scope *scope,
                                         GError **error) {
    return gp_context_enter(scope, kernel->gpu, TRUE, error)
               ? gp_kernel_function(kernel, scope, error)
               : NULL;
}

gboolean gp_kernel_warm(gp_kernel *kernel, GError **error) {
    gp_device *device = &kernel->gpu->device;
    if (G_LIKELY(kernel->warm) || kernel->slot)
        return TRUE;
    if (!device->ops->park(device, error))
        return FALSE;
    gp_context_scope scope = {0};
    gp_gate_lock_shared(device);
    kernel->warm = enter_and_get_function(kernel, &scope, error) != NULL;
    kernel->gpu->warmed++;
    gp_gate_unlock(device);
    gp_context_exit(&scope);
    device->ops->resume(device);
    return kernel->warm;
}

gboolean gp_kernel_set_attribute(gp_kernel *kernel, int name, int value, GError **error) {
    g_auto(gp_context_scope) scope = {0};
    CUfunction function = enter_and_get_function(kernel, &scope, error);
    if (!function ||
        !GP_CU(kernel->gpu, error, FuncSetAttribute, function, (CUfunction_attribute)name, value))
        return FALSE;
    gp_kernel_preset_attribute(kernel, name, value);
    return TRUE;
}

gboolean gp_kernel_get_attribute(gp_kernel *kernel, int name, int *value, GError **error) {
    g_auto(gp_context_scope) scope = {0};
    CUfunction function = enter_and_get_function(kernel, &scope, error);
    return function &&
           GP_CU(kernel->gpu, error, FuncGetAttribute, value, (CUfunction_attribute)name, function);
}

gboolean gp_kernel_occupancy(gp_kernel *kernel, unsigned block_threads, size_t shared_bytes,
                             unsigned *per_multiprocessor, unsigned *per_device, GError **error) {
    g_auto(gp_context_scope) scope = {0};
    CUfunction function = enter_and_get_function(kernel, &scope, error);
    int blocks = 0;
    if (!function || !GP_CU(kernel->gpu, error, OccupancyMaxActiveBlocksPerMultiprocessor, &blocks,
                            function, (int)block_threads, shared_bytes))
        return FALSE;
    if (per_multiprocessor)
        *per_multiprocessor = (unsigned)blocks;
    if (per_device)
        *per_device = (unsigned)(blocks * kernel->gpu->multiprocessors);
    return TRUE;
}

GArray *gp_kernel_argument_sizes(gp_kernel *kernel, GError **error) {
    g_auto(gp_context_scope) scope = {0};
    if (!gp_context_enter(&scope, kernel->gpu, FALSE, error))
        return NULL;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&kernel->lock);
    CUfunction function = refresh(kernel, &scope, error);
    if (function && !kernel->sizes)
        kernel->sizes = read_sizes(kernel->gpu, function, kernel->arguments, error);
    return function && kernel->sizes ? g_array_ref(kernel->sizes) : NULL;
}

// NULL if there are none beyond the caller's own.
static CUlaunchAttribute *gather_attributes(const plugin_launch_config *config, unsigned *count) {
    *count = config->attribute_count;
    if (!config->cooperative && !config->cluster[0])
        return NULL;
    CUlaunchAttribute *all = g_new0(CUlaunchAttribute, *count + 2);
    if (*count)
        memcpy(all, config->attributes, *count * sizeof *all);
    if (config->cooperative)
        all[(*count)++] =
            (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
    if (config->cluster[0])
        all[(*count)++] = (CUlaunchAttribute){
            .id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
            .value.clusterDim = {config->cluster[0], MAX(1, config->cluster[1]),
                                 MAX(1, config->cluster[2])},
        };
    return all;
}

static gboolean note_capture(gp_kernel *kernel, const gp_submission *submission,
                             CUfunction function, GError **error) {
    g_autoptr(GArray) sizes = gp_kernel_argument_sizes(kernel, error);
    return sizes && gp_capture_note_node(kernel->gpu, submission->capture, submission->stream,
                                         (gp_node){NULL, kernel, function, sizes}, error);
}

static gboolean launch_can_wait(gp_gpu *gpu, CUfunction function) {
    GHashTable *launched = gp_live_module(gpu)->launched;
    if (!launched)
        return FALSE;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&gpu->lock);
    return !g_hash_table_contains(launched, function);
}

gboolean gp_kernel_launch_can_wait(gp_kernel *kernel) {
    g_auto(gp_context_scope) scope = {0};
    CUfunction function = enter_and_get_function(kernel, &scope, NULL);
    return function && launch_can_wait(kernel->gpu, function);
}

static void note_first_launch(gp_gpu *gpu, CUfunction function) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&gpu->lock);
    g_hash_table_add(gp_live_module(gpu)->launched, function);
}

gboolean gp_kernel_enqueue(gp_kernel *kernel, gp_submission *submission,
                           const plugin_launch_config *config, void *const *arguments,
                           GError **error) {
    gp_gpu *gpu = kernel->gpu;
    CUfunction function = gp_kernel_function(kernel, &submission->scope, error);
    if (!function || !config->grid[0])
        return function != NULL;
    const gboolean first = !submission->capture && launch_can_wait(gpu, function);
    if (first && !gp_persistent_require_parked(gpu, error))
        return FALSE;
    unsigned count = 0;
    g_autofree CUlaunchAttribute *attributes = gather_attributes(config, &count);
    const CUlaunchConfig launch = {
        .gridDimX = config->grid[0],
        .gridDimY = MAX(1, config->grid[1]),
        .gridDimZ = MAX(1, config->grid[2]),
        .blockDimX = config->block[0],
        .blockDimY = MAX(1, config->block[1]),
        .blockDimZ = MAX(1, config->block[2]),
        .sharedMemBytes = config->shared_bytes,
        .hStream = submission->stream,
        .attrs = attributes ? attributes : (CUlaunchAttribute *)config->attributes,
        .numAttrs = count,
    };
    gp_device_note_launch(&gpu->device, kernel->name);
    if (G_LIKELY(GP_CU(gpu, error, LaunchKernelEx, &launch, function, (void **)arguments, NULL))) {
        if (first)
            note_first_launch(gpu, function);
        return !submission->capture || note_capture(kernel, submission, function, error);
    }
    if (!gpu->device.fault)
        g_prefix_error(error, "cannot launch '%s' with %u threads in a block: ", kernel->name,
                       launch.blockDimX * launch.blockDimY * launch.blockDimZ);
    return FALSE;
}

gboolean gp_kernel_launch(gp_kernel *kernel, const plugin_launch_config *config,
                          void *const *arguments, GError **error) {
    g_auto(gp_submission) submission = {0};
    return gp_submission_begin(&submission, kernel->gpu, config->stream, error) &&
           gp_kernel_enqueue(kernel, &submission, config, arguments, error);
}
