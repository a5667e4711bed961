#include "live/array_kernels.h"

#include "array/generate.h"
#include "device/gpu/arrays.h"
#include "device/gpu/kernel.h"
#include "transaction/pipeline.h"

static gp_kernel *find_kernel(plugin_runtime *runtime, const gp_array_variant *variant) {
    GP_LOCK_SCOPE(&runtime->kernel_lock);
    return g_hash_table_lookup(runtime->array_kernels, variant);
}

// Threads that race here each make a transaction, and all but the first find nothing to do.
static gp_kernel *add_kernel(plugin_runtime *runtime, const gp_array_variant *variant,
                             GError **error) {
    g_autofree char *name = gp_array_kernel_name(variant);
    g_autofree char *source = gp_array_kernel_source(variant, name);
    if (!gp_commit_change(runtime, gp_change_new(GP_CHANGE_TEMPLATE_INSTANCE, name, source),
                          error)) {
        g_prefix_error(error, "cannot make a kernel for %s: ", variant->function->type_name);
        return NULL;
    }
    GP_LOCK_SCOPE(&runtime->kernel_lock);
    gp_kernel *kernel = g_hash_table_lookup(runtime->array_kernels, variant);
    if (!kernel) {
        kernel = gp_array_kernel_new((gp_gpu *)runtime->device, variant, name);
        g_hash_table_insert(runtime->array_kernels, g_memdup2(variant, sizeof *variant), kernel);
    }
    return kernel;
}

typedef struct array_launch {
    gp_gpu *gpu;
    const gp_array_plan *plan;
    gp_kernel *kernels[GP_MOST_PASSES];
    plugin_stream stream;
} array_launch;

static gboolean enqueue(const void *data, GError **error) {
    const array_launch *work = data;
    return gp_arrays_launch(work->gpu, work->plan, work->kernels, work->stream, error);
}

gboolean gp_launch_array_call(plugin_runtime *runtime, gp_array_call *call, plugin_stream stream,
                              GError **error) {
    g_auto(gp_array_plan) plan;
    gp_array_plan_init(&plan, call);
    array_launch work = {.gpu = (gp_gpu *)runtime->device, .plan = &plan, .stream = stream};
    for (guint i = 0; i < plan.count; i++) {
        const gp_array_variant *variant = &plan.passes[i].variant;
        work.kernels[i] = find_kernel(runtime, variant);
        if (G_UNLIKELY(!work.kernels[i]))
            work.kernels[i] = add_kernel(runtime, variant, error);
        if (!work.kernels[i] || !gp_kernel_warm(work.kernels[i], error))
            return FALSE;
    }
    return gp_device_submit(runtime->device, enqueue, &work, error);
}
