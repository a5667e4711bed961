#include "live/kernel_lookup.h"

#include "transaction/pipeline.h"

#include <string.h>

static gboolean find_with_gate_locked(plugin_runtime *runtime, const char *name, plugin_slot *slot,
                                      GError **error) {
    GP_LOCK_SCOPE(&runtime->lock);
    g_autoptr(GError) absent = NULL;
    guint part = 0;
    const gp_symbol *symbol =
        gp_image_find_kernel(runtime->device->live->image, name, &part, &absent);
    const gp_slot *holder = symbol ? NULL : gp_model_find(runtime->model, name, NULL);
    *slot = holder && g_str_has_prefix(holder->interface, "__global__") ? holder->number : 0;
    if (holder && !*slot)
        return gp_fail(error, PLUGIN_ERROR_ARGUMENT, "'%s' is a device function, not a kernel",
                       holder->name);
    if (!symbol && !*slot)
        g_propagate_error(error, g_steal_pointer(&absent));
    return symbol || *slot;
}

static gboolean find(plugin_runtime *runtime, const char *name, plugin_slot *slot, GError **error) {
    gp_gate_lock_shared(runtime->device);
    const gboolean found = find_with_gate_locked(runtime, name, slot, error);
    gp_gate_unlock(runtime->device);
    return found;
}

gboolean gp_find_kernel(plugin_runtime *runtime, const char *name, plugin_slot *slot,
                        GError **error) {
    if (find(runtime, name, slot, error))
        return TRUE;
    if (gp_error_status(*error) != PLUGIN_ERROR_NOT_FOUND || !strchr(name, '<') ||
        !gp_check_fragment(name, NULL))
        return FALSE;
    g_clear_error(error);
    return gp_commit_change(runtime, gp_change_new(GP_CHANGE_TEMPLATE_INSTANCE, name, NULL),
                            error) &&
           find(runtime, name, slot, error);
}
