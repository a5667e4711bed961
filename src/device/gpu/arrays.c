#include "device/gpu/arrays.h"

#include "device/gpu/launch.h"
#include "device/gpu/scratch.h"

gp_kernel *gp_array_kernel_new(gp_gpu *gpu, const gp_array_variant *variant, const char *name) {
    gp_kernel *kernel = gp_kernel_new(gpu, name, 0);
    // Beyond the default, with what the plugins' own shared memory takes.
    const unsigned shared_bytes = gp_array_variant_shared_bytes(variant);
    if (shared_bytes)
        gp_kernel_preset_attribute(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                   (int)shared_bytes);
    return kernel;
}

// Every launch is made here.
static gboolean launch_pass(gp_submission *submission, gp_kernel *kernel, const gp_array_pass *pass,
                            GError **error) {
    const plugin_launch_config config = {
        .grid = {pass->grid[0], pass->grid[1]},
        .block = {gp_array_variant_threads(&pass->variant)},
        .shared_bytes = gp_array_variant_shared_bytes(&pass->variant),
    };
    gp_array_work *work = (void *)pass->parameters;
    return gp_kernel_enqueue_array_pass(kernel, submission, &config, (void *const[]){work},
                                        work->slots, error);
}

gboolean gp_arrays_launch(gp_gpu *gpu, const gp_array_plan *plan, gp_kernel *const *kernels,
                          plugin_stream stream, GError **error) {
    g_auto(gp_submission) submission = {0};
    if (!gp_submission_begin(&submission, gpu, stream, error))
        return FALSE;
    // Asked for between the passes, parking would have the first one run twice.
    for (guint i = 0; !submission.capture && i < plan->count; i++) {
        if (gp_kernel_launch_can_wait(kernels[i]) && !gp_context_require_parked(gpu, error))
            return FALSE;
    }
    if (plan->count == 1)
        return launch_pass(&submission, kernels[0], &plan->passes[0], error);
    const CUdeviceptr partials = gp_scratch_take(&submission, plan->partial_bytes, error);
    if (!partials)
        return FALSE;
    gp_array_plan_place_partials(plan, partials);
    const gboolean launched = launch_pass(&submission, kernels[0], &plan->passes[0], error) &&
                              launch_pass(&submission, kernels[1], &plan->passes[1], error);
    gp_scratch_return(&submission, partials);
    return launched;
}
