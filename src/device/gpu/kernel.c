#include "device/gpu/kernel.h"

#include "base/error.h"
#include "device/gpu/kernel_record.h"
#include "toolchain/names.h"

typedef struct attribute {
    int name, value;
} attribute;

static void free_resolved(void *data) {
    g_array_unref(((gp_resolved *)data)->arguments);
    g_free(data);
}

gp_kernel *gp_kernel_new(gp_gpu *gpu, const char *name, plugin_slot slot) {
    gp_kernel *kernel = g_new0(gp_kernel, 1);
    kernel->gpu = gpu;
    kernel->name = g_strdup(name);
    kernel->slot = slot;
    kernel->attributes = g_array_new(FALSE, FALSE, sizeof(attribute));
    kernel->by_target = g_hash_table_new_full(NULL, NULL, NULL, free_resolved);
    gp_mutex_init(&kernel->lock, GP_RANK_KERNEL);
    GP_LOCK_SCOPE(&gpu->lock);
    g_ptr_array_add(gpu->kernels, kernel);
    return kernel;
}

void gp_kernel_free(gp_kernel *kernel) {
    gp_mutex_clear(&kernel->lock);
    g_array_unref(kernel->attributes);
    g_hash_table_unref(kernel->by_target);
    g_clear_pointer(&kernel->accepted, g_array_unref);
    g_free(kernel->name);
    g_free(kernel);
}

const char *gp_kernel_label(const gp_kernel *kernel) {
    return kernel->name;
}

void gp_kernel_preset_attribute(gp_kernel *kernel, int name, int value) {
    GP_LOCK_SCOPE(&kernel->lock);
    kernel->gpu->attribute_changes++;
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
    const char *interface; // of a slot's kernel
} located;

static located locate(const gp_kernel *kernel, const gp_module *module, plugin_slot target,
                      GError **error) {
    const gp_image *image = module->generation.image;
    const gp_slot_plan *plan = &g_array_index(image->slots, gp_slot_plan, target);
    located found = {0};
    if (!kernel->slot)
        found.symbol = gp_image_find_kernel(image, kernel->name, &found.part, error);
    else if (plan->export && plan->export->kernel)
        found = (located){plan->export->kernel, plan->part, plan->export->interface};
    else
        gp_fail(error, PLUGIN_ERROR_NOT_FOUND, "the slot '%s' holds no kernel", kernel->name);
    return found;
}

static CUfunction fetch(gp_gpu *gpu, const gp_module *module, located place, GError **error) {
    g_autofree char *name =
        gp_image_symbol(module->generation.image, place.part, place.symbol->name);
    CUfunction function = NULL;
    return GP_CU(gpu, error, ModuleGetFunction, &function, module->module, name) ? function : NULL;
}

gboolean gp_kernel_give_attributes(const gp_kernel *kernel, CUfunction function, GError **error) {
    GP_EACH(const attribute, each, kernel->attributes) {
        if (!GP_CU(kernel->gpu, error, FuncSetAttribute, function, (CUfunction_attribute)each->name,
                   each->value)) {
            g_prefix_error(error,
                           "the kernel '%s' cannot keep its attribute %d at %d: ", kernel->name,
                           each->name, each->value);
            return FALSE;
        }
    }
    return TRUE;
}

static CUfunction prepare(const gp_kernel *kernel, const gp_module *module, located place,
                          GError **error) {
    CUfunction function = fetch(kernel->gpu, module, place, error);
    return function && gp_kernel_give_attributes(kernel, function, error) ? function : NULL;
}

static gboolean preload(gp_kernel *kernel, const gp_module *module, GError **error) {
    const located place = kernel->warm ? locate(kernel, module, 0, NULL) : (located){0};
    GP_LOCK_SCOPE(&kernel->lock);
    return !place.symbol || prepare(kernel, module, place, error);
}

gboolean gp_kernels_preload(gp_gpu *gpu, gp_module *module, GError **error) {
    module->preloaded = gpu->warmed;
    gp_mutex_lock(&gpu->lock);
    g_autofree gp_kernel **kernels =
        g_memdup2(gpu->kernels->pdata, gpu->kernels->len * sizeof(void *));
    const guint count = gpu->kernels->len;
    gp_mutex_unlock(&gpu->lock);
    for (guint i = 0; i < count; i++) {
        if (!preload(kernels[i], module, error))
            return FALSE;
    }
    GP_EACH(const gp_slot_plan, plan, module->generation.image->slots) {
        if (plan->export && plan->export->kernel &&
            !fetch(gpu, module, (located){plan->export->kernel, plan->part, NULL}, error))
            return FALSE;
    }
    return TRUE;
}

// The count comes from the cubin: asking the driver past the end shows as an error in its tools.
static GArray *read_arguments(gp_gpu *gpu, CUfunction function, located place, GError **error) {
    const guint count = place.symbol->arguments;
    g_autofree size_t *sizes = g_new0(size_t, count);
    for (guint i = 0; i < count; i++) {
        size_t offset = 0;
        if (!GP_CU(gpu, error, FuncGetParamInfo, function, i, &offset, &sizes[i]))
            return NULL;
    }
    g_autofree char *declaration =
        place.interface ? gp_interface_type(place.interface) : gp_demangle(place.symbol->name);
    return gp_arguments_new(declaration, sizes, count);
}

static gboolean check_held(const gp_kernel *kernel, const GArray *held, const GArray *now,
                           const char *holder, GError **error) {
    g_autofree char *difference = gp_arguments_difference(held, now);
    return !difference ||
           gp_fail(error, PLUGIN_ERROR_CONFLICT,
                   "the kernel '%s' now takes other arguments than %s has for it: %s", kernel->name,
                   holder, difference);
}

gboolean gp_kernel_will_take(gp_kernel *kernel, const gp_module *module, const plugin_slot *targets,
                             const GArray *held, const char *holder, GError **error) {
    if (kernel->slot && !targets)
        return TRUE;
    const located place = locate(kernel, module, kernel->slot ? targets[kernel->slot] : 0, NULL);
    if (!place.symbol)
        return gp_fail(error, PLUGIN_ERROR_CONFLICT, "the kernel '%s' cannot go while %s needs it",
                       kernel->name, holder);
    CUfunction function = fetch(kernel->gpu, module, place, error);
    g_autoptr(GArray) now = function ? read_arguments(kernel->gpu, function, place, error) : NULL;
    return now && check_held(kernel, held, now, holder, error);
}

// Takes `arguments`. The handle's lock is held.
static gp_resolved *add_resolved(gp_kernel *kernel, plugin_slot target, CUfunction function,
                                 GArray *arguments) {
    g_autofree char *difference =
        kernel->accepted ? gp_arguments_difference(kernel->accepted, arguments) : NULL;
    gp_resolved *made = g_new0(gp_resolved, 1);
    made->target = target;
    made->function = function;
    made->arguments = arguments;
    made->accepted = !difference;
    g_hash_table_insert(kernel->by_target, GUINT_TO_POINTER(target), made);
    return made;
}

gp_resolved *gp_kernel_look_up(gp_kernel *kernel, gp_context_scope *scope, GError **error) {
    GP_LOCK_SCOPE(&kernel->lock);
    const gp_module *module = gp_live_module(kernel->gpu);
    const plugin_slot target = module->targets[kernel->slot];
    if (kernel->generation != module->generation.number)
        g_hash_table_remove_all(kernel->by_target);
    const located place = locate(kernel, module, target, error);
    CUfunction function = place.symbol && gp_relax_capture_mode(scope, error)
                              ? prepare(kernel, module, place, error)
                              : NULL;
    if (!function)
        return NULL;
    gp_resolved *found = g_hash_table_lookup(kernel->by_target, GUINT_TO_POINTER(target));
    if (!found) {
        GArray *arguments = read_arguments(kernel->gpu, function, place, error);
        if (!arguments)
            return NULL;
        found = add_resolved(kernel, target, function, arguments);
        if (!kernel->slot)
            found->profile = gp_specialised_profile(kernel->gpu, place.part, place.symbol);
    }
    kernel->latest = found;
    kernel->generation = module->generation.number;
    return found;
}

gp_resolved *gp_kernel_enter_and_resolve(gp_kernel *kernel, GError **error) {
    g_auto(gp_context_scope) scope = {0};
    gp_resolved *found = gp_kernel_cached(kernel);
    return found || !gp_context_enter(&scope, kernel->gpu, TRUE, error)
               ? found
               : gp_kernel_look_up(kernel, &scope, error);
}

CUfunction gp_kernel_function(gp_kernel *kernel, gp_context_scope *scope, GError **error) {
    const gp_resolved *found = gp_kernel_resolve(kernel, scope, error);
    return found ? found->function : NULL;
}

gboolean gp_kernel_takes(gp_kernel *kernel, const GArray *held, const char *holder,
                         GError **error) {
    const gp_resolved *found = gp_kernel_enter_and_resolve(kernel, error);
    return found && check_held(kernel, held, found->arguments, holder, error);
}

// The handle's lock is held.
static void accept_arguments(gp_kernel *kernel, gp_resolved *found) {
    g_clear_pointer(&kernel->accepted, g_array_unref);
    kernel->accepted = g_array_ref(found->arguments);
    found->accepted = TRUE;
}

gboolean gp_kernel_accept_arguments(gp_kernel *kernel, GError **error) {
    if (kernel->slot) // whose interface never changes
        return TRUE;
    gp_gate_lock_shared(&kernel->gpu->device);
    gp_resolved *found = gp_kernel_enter_and_resolve(kernel, error);
    if (found) {
        GP_LOCK_SCOPE(&kernel->lock);
        accept_arguments(kernel, found);
    }
    gp_gate_unlock(&kernel->gpu->device);
    return found != NULL;
}

void gp_kernel_accept_if_resized(gp_kernel *kernel, gp_resolved *found) {
    GP_LOCK_SCOPE(&kernel->lock);
    if (!gp_arguments_have_same_sizes(kernel->accepted, found->arguments))
        accept_arguments(kernel, found);
}

gboolean gp_kernel_check_accepted(gp_kernel *kernel, const gp_resolved *found, GError **error) {
    if (G_LIKELY(found->accepted))
        return TRUE;
    GP_LOCK_SCOPE(&kernel->lock);
    g_autofree char *difference = gp_arguments_difference(kernel->accepted, found->arguments);
    return !difference ||
           gp_fail(
               error, PLUGIN_ERROR_CONFLICT,
               "an edit has changed the arguments of the kernel '%s': %s; to launch it with the "
               "new ones, call plugin_kernel_get() again",
               kernel->name, difference);
}

GArray *gp_kernel_accepted_arguments(gp_kernel *kernel, GError **error) {
    const gp_resolved *found = gp_kernel_enter_and_resolve(kernel, error);
    return found && gp_kernel_check_accepted(kernel, found, error) ? g_array_ref(found->arguments)
                                                                   : NULL;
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
