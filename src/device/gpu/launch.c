#include "device/gpu/launch.h"

#include "device/gpu/kernel_record.h"

#include <string.h>

// What one launch is to run.
typedef struct choice {
    CUfunction function;
    gboolean first; // the driver may have to set memory aside for it, and wait for running kernels
} choice;

static gboolean launch_can_wait(gp_gpu *gpu, gp_resolved *found) {
    GHashTable *launched = gp_live_module(gpu)->launched;
    if (!launched || found->launched)
        return FALSE;
    GP_LOCK_SCOPE(&gpu->lock);
    found->launched = g_hash_table_contains(launched, found->function);
    return !found->launched;
}

gboolean gp_kernel_launch_can_wait(gp_kernel *kernel) {
    gp_resolved *found = gp_kernel_enter_and_resolve(kernel, NULL);
    return found && (kernel->awaits_parking || launch_can_wait(kernel->gpu, found));
}

void gp_note_first_launch(gp_gpu *gpu, CUfunction function) {
    if (gp_specialised_note_launch(gpu, function))
        return;
    GHashTable *launched = gp_live_module(gpu)->launched;
    GP_LOCK_SCOPE(&gpu->lock);
    if (launched)
        g_hash_table_add(launched, function);
}

// Another handle of the same kernel may have allowed it more shared memory.
static gboolean match_shared_memory(gp_gpu *gpu, CUfunction function, CUfunction model) {
    const CUfunction_attribute name = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    int allowed = 0;
    int wanted = 0;
    return GP_CU(gpu, NULL, FuncGetAttribute, &allowed, name, function) &&
           GP_CU(gpu, NULL, FuncGetAttribute, &wanted, name, model) &&
           (wanted <= allowed || GP_CU(gpu, NULL, FuncSetAttribute, function, name, wanted));
}

static gboolean update_attributes(gp_kernel *kernel, const gp_resolved *found,
                                  gp_specialised_module *module, gp_context_scope *scope) {
    const guint64 changes = kernel->gpu->attribute_changes;
    if (G_LIKELY(module->attributes == changes))
        return TRUE;
    GP_LOCK_SCOPE(&kernel->lock);
    if (!gp_relax_capture_mode(scope, NULL) ||
        !gp_kernel_give_attributes(kernel, module->function, NULL) ||
        !match_shared_memory(kernel->gpu, module->function, found->function))
        return FALSE;
    module->attributes = changes;
    return TRUE;
}

static choice generations_own(gp_gpu *gpu, gp_resolved *found, const gp_submission *submission) {
    return (choice){found->function, !submission->capturing && launch_can_wait(gpu, found)};
}

// `slots` is as for gp_specialised_pick(). An array call cannot be run again once it has launched a
// pass, so there a first launch that can wait is left to the next call, which parks before it
// starts.
static choice fastest(gp_kernel *kernel, gp_resolved *found, gp_submission *submission,
                      plugin_slot *slots) {
    gp_gpu *gpu = kernel->gpu;
    gp_specialised_module *module = found->profile && !submission->capturing
                                        ? gp_specialised_pick(gpu, found->profile, slots)
                                        : NULL;
    if (slots) {
        kernel->awaits_parking = module && module->launch_can_wait && !gp_context_is_parked(gpu);
        // The generation's kernel has its first launch too, or every call would park for it.
        module = kernel->awaits_parking || launch_can_wait(gpu, found) ? NULL : module;
    }
    return module && update_attributes(kernel, found, module, &submission->scope)
               ? (choice){module->function, module->launch_can_wait}
               : generations_own(gpu, found, submission);
}

// A cooperative launch is sized by the occupancy of the generation's kernel.
static gboolean may_be_specialised(const plugin_launch_config *config) {
    const CUlaunchAttribute *attributes = config->attributes;
    for (unsigned i = 0; i < config->attribute_count; i++) {
        if (attributes[i].id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE && attributes[i].value.cooperative)
            return FALSE;
    }
    return config->grid[0] && !config->cooperative;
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

static gboolean enqueue(gp_kernel *kernel, const gp_resolved *found, choice chosen,
                        const gp_submission *submission, const plugin_launch_config *config,
                        void *const *arguments, GError **error) {
    gp_gpu *gpu = kernel->gpu;
    if (!config->grid[0])
        return TRUE;
    if (chosen.first && !gp_context_require_parked(gpu, error))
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
    if (G_LIKELY(GP_CU(gpu, error, LaunchKernelEx, &launch, chosen.function, (void **)arguments,
                       NULL))) {
        if (chosen.first)
            gp_note_first_launch(gpu, chosen.function);
        return !submission->capture ||
               gp_capture_note_node(gpu, submission->capture, submission->stream,
                                    (gp_node){NULL, kernel, chosen.function, found->arguments},
                                    error);
    }
    if (!gpu->device.fault)
        g_prefix_error(error, "cannot launch '%s' with %u threads in a block: ", kernel->name,
                       launch.blockDimX * launch.blockDimY * launch.blockDimZ);
    return FALSE;
}

static gboolean enqueue_fastest(gp_kernel *kernel, gp_resolved *found, gp_submission *submission,
                                const plugin_launch_config *config, void *const *arguments,
                                plugin_slot *slots, GError **error) {
    const choice chosen = may_be_specialised(config)
                              ? fastest(kernel, found, submission, slots)
                              : generations_own(kernel->gpu, found, submission);
    return enqueue(kernel, found, chosen, submission, config, arguments, error);
}

CUfunction gp_kernel_begin_launch(gp_kernel *kernel, gp_submission *submission, gboolean once,
                                  GSList **first, GError **error) {
    gp_gpu *gpu = kernel->gpu;
    gp_resolved *found = gp_kernel_resolve(kernel, &submission->scope, error);
    if (!found)
        return NULL;
    const choice chosen =
        once ? fastest(kernel, found, submission, NULL) : generations_own(gpu, found, submission);
    if (chosen.first) {
        if (!gp_context_require_parked(gpu, error))
            return NULL;
        *first = g_slist_prepend(*first, chosen.function);
    }
    gp_device_note_launch(&gpu->device, kernel->name);
    return chosen.function;
}

gboolean gp_kernel_enqueue(gp_kernel *kernel, gp_submission *submission,
                           const plugin_launch_config *config, void *const *arguments,
                           GError **error) {
    gp_resolved *found = gp_kernel_resolve(kernel, &submission->scope, error);
    return found && enqueue(kernel, found, generations_own(kernel->gpu, found, submission),
                            submission, config, arguments, error);
}

gboolean gp_kernel_enqueue_array_pass(gp_kernel *kernel, gp_submission *submission,
                                      const plugin_launch_config *config, void *const *arguments,
                                      plugin_slot *slots, GError **error) {
    gp_resolved *found = gp_kernel_resolve(kernel, &submission->scope, error);
    return found && enqueue_fastest(kernel, found, submission, config, arguments, slots, error);
}

gboolean gp_kernel_launch(gp_kernel *kernel, gp_submission *submission,
                          const plugin_launch_config *config, void *const *arguments,
                          const gp_passed *passed, GError **error) {
    gp_resolved *found = gp_kernel_resolve(kernel, &submission->scope, error);
    if (!found)
        return FALSE;
    if (!passed)
        return gp_kernel_check_accepted(kernel, found, error) &&
               enqueue_fastest(kernel, found, submission, config, arguments, NULL, error);

    void **fitted = g_newa(void *, found->arguments->len + 1);
    guint64 *numbers = g_newa(guint64, found->arguments->len + 1);
    if (!gp_arguments_fit(found->arguments, kernel->name, passed, arguments, fitted, numbers,
                          error))
        return FALSE;
    if (G_UNLIKELY(!found->accepted) && !passed->kinds)
        gp_kernel_accept_if_resized(kernel, found);
    return enqueue_fastest(kernel, found, submission, config, fitted, NULL, error);
}
