// Explains a call that reaches no function.
#include "base/error.h"
#include "toolchain/object/names.h"
#include "transaction/runtime.h"

char *gp_explain_bad_slot(const plugin_runtime *runtime, plugin_slot number,
                          const char *interface) {
    if (!number)
        return g_strdup(
            "slot 0, which is empty (plugin_find() gives 0 for a name that it does not know)");
    if (number >= runtime->slot_names->len)
        return g_strdup_printf("slot %u, which does not exist", number);
    const char *name = runtime->slot_names->pdata[number];
    const gp_slot *slot = gp_model_slot(runtime->model, number);
    if (!slot)
        return g_strdup_printf("slot %u ('%s'), which is empty since it was unloaded", number,
                               name);
    g_autofree char *type = gp_interface_type(slot->interface);
    g_autofree char *wanted = interface ? gp_interface_type(interface) : NULL;
    if (wanted && !gp_equal_but_for_spaces(type, wanted))
        return g_strdup_printf("slot %u ('%s'), whose interface is %s and not %s", number, name,
                               type, wanted);
    if (!slot->target)
        return g_strdup_printf("slot %u ('%s'), which is empty: nothing is bound to it", number,
                               name);
    return g_strdup_printf("slot %u ('%s'), which was empty then, or was called with another "
                           "interface than its %s",
                           number, name, type);
}

gboolean gp_check_health(plugin_runtime *runtime, GError **error) {
    return gp_device_check_fault(runtime->device, error) && gp_check_bad_calls(runtime, error);
}

gboolean gp_check_bad_calls(plugin_runtime *runtime, GError **error) {
    plugin_slot number = 0;
    if (G_LIKELY(!gp_device_take_bad_call(runtime->device, &number)))
        return TRUE;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&runtime->lock);
    g_autofree char *which = gp_explain_bad_slot(runtime, number, NULL);
    return gp_fail(error, PLUGIN_ERROR_CALL, "earlier work called %s; the call gave zero", which);
}
