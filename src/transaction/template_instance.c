#include "transaction/template_instance.h"

#include "toolchain/names.h"

#include <string.h>

// Copies of the dispatcher's sources, those that mention the template first.
static GPtrArray *candidates_for(plugin_runtime *runtime, const char *name) {
    GPtrArray *units = g_ptr_array_new_with_free_func((GDestroyNotify)gp_unit_unref);
    g_autofree char *identifier = gp_last_identifier(name);
    GP_LOCK_SCOPE(&runtime->lock);
    for (guint i = 1; i < runtime->model->order->len; i++) {
        const gp_unit *unit = runtime->model->order->pdata[i];
        if (unit->source->dispatcher && unit->source->text && !unit->source->ours)
            g_ptr_array_insert(units, strstr(unit->source->text, identifier) ? 0 : -1,
                               gp_unit_copy(unit));
    }
    return units;
}

gp_unit *gp_compile_template_instance(plugin_runtime *runtime, const char *name, const char *text,
                                      GError **error) {
    g_autoptr(GError) absent = NULL;
    guint part = 0;
    if (gp_image_find_kernel(runtime->device->live->image, name, &part, &absent))
        return NULL;
    if (text)
        return gp_unit_compile_ours(runtime->toolchain, name, text, error);
    g_autoptr(GPtrArray) units = candidates_for(runtime, name);
    for (guint i = 0; i < units->len; i++) {
        g_autoptr(GError) failure = NULL;
        if (gp_unit_add_kernels(units->pdata[i], runtime->toolchain, PLUGIN_STRINGS(name),
                                &failure))
            return gp_unit_ref(units->pdata[i]);
        if (i == 0)
            gp_error_join(&absent, failure);
    }
    g_propagate_error(error, g_steal_pointer(&absent));
    return NULL;
}

void gp_keep_template_instances(gp_unit *unit, const gp_unit *before,
                                const gp_toolchain *toolchain) {
    const char *const *had = before->source->options->kernels;
    if (!had || !unit->source->text || gp_unit_add_kernels(unit, toolchain, had, NULL))
        return;
    for (; *had; had++) // the edit has removed some of their templates
        gp_unit_add_kernels(unit, toolchain, PLUGIN_STRINGS(*had), NULL);
}
