// Reports and explains the calls that reach no function.
#include "base/error.h"
#include "base/thread.h"
#include "toolchain/names.h"
#include "transaction/runtime.h"

#include <pointers.h>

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

// `call` is as in gpuplug_signals.
static gboolean fail_for_call(plugin_runtime *runtime, guint64 call, GError **error) {
    const guint64 pointer = call & ~GP_BAD_POINTER;
    const plugin_slot number = call & GP_BAD_POINTER ? (plugin_slot)call >> 1 : (plugin_slot)call;
    GP_LOCK_SCOPE(&runtime->lock);
    g_autofree char *which = call & GP_BAD_POINTER && pointer != GP_POINTER(GP_SLOT_TAG, number)
                                 ? runtime->device->ops->explain_pointer(runtime->device, pointer)
                                 : gp_explain_bad_slot(runtime, number, NULL);
    return gp_fail(error, PLUGIN_ERROR_CALL, "earlier work called %s; the call gave zero", which);
}

// What twins have called on one of the library's own threads, as the device's `host_bad_call`.
static _Thread_local unsigned long long internal_bad_call;

void gp_note_bad_call(plugin_runtime *runtime, plugin_slot number) {
    if (gp_thread_is_internal())
        internal_bad_call = GPUPLUG_BAD_CALL | number;
    else
        runtime->device->host_bad_call = GPUPLUG_BAD_CALL | number;
}

// Moves the GPU's record of a bad call to the host's, where the program still finds it and a newer
// one can be told from it. Returns the record, or 0.
static unsigned long long set_aside_gpu_call(gp_device *device) {
    const unsigned long long call =
        device->signals ? __atomic_exchange_n(&device->signals->bad_call, 0, __ATOMIC_RELAXED) : 0;
    if (call)
        device->host_bad_call = call;
    return call;
}

gboolean gp_check_bad_calls(plugin_runtime *runtime, GError **error) {
    gp_device *device = runtime->device;
    if (G_LIKELY(
            !device->host_bad_call &&
            !(device->signals && __atomic_load_n(&device->signals->bad_call, __ATOMIC_RELAXED))))
        return TRUE;
    if (gp_thread_is_internal()) {
        set_aside_gpu_call(device);
        return TRUE;
    }
    const guint64 call = gp_device_take_bad_call(device);
    return !call || fail_for_call(runtime, call, error);
}

gboolean gp_check_finished_work(plugin_runtime *runtime, GError **error) {
    if (!gp_thread_is_internal())
        return gp_check_health(runtime, error);
    if (!gp_device_check_fault(runtime->device, error))
        return FALSE;
    // A GPU does not say whose kernel made the call, so the program is told of it too.
    const unsigned long long on_gpu = set_aside_gpu_call(runtime->device);
    const unsigned long long call = on_gpu ? on_gpu : internal_bad_call;
    internal_bad_call = 0;
    return !call || fail_for_call(runtime, call, error);
}
