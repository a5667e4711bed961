// Tells the program what has happened: events, faults and bad calls.
#include "base/error.h"
#include "runtime/runtime.h"
#include "toolchain/names.h"

void gp_emit_event(plugin_runtime *runtime, const plugin_event *event) {
    if (!runtime->options.on_event)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&runtime->event_lock);
    runtime->options.on_event(event, runtime->options.user);
}

void gp_emit(plugin_runtime *runtime, plugin_event_kind kind, const char *subject,
             const char *format, ...) {
    if (!runtime->options.on_event)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *message = g_utf8_make_valid(raw, -1);
    gp_emit_event(runtime, &(plugin_event){.kind = kind, .subject = subject, .message = message});
}

void gp_emit_error(plugin_runtime *runtime, const char *subject, const GError *error) {
    const gboolean fault = gp_error_status(error) == PLUGIN_ERROR_FAULT;
    if (fault && atomic_exchange(&runtime->fault_sent, true))
        return;
    plugin_error *exported = gp_error_export(error);
    gp_emit_event(runtime, &(plugin_event){.kind = fault ? PLUGIN_EVENT_FAULT : PLUGIN_EVENT_ERROR,
                                           .subject = subject,
                                           .message = plugin_error_message(exported),
                                           .error = exported});
    plugin_error_free(exported);
}

plugin_status gp_conclude(plugin_runtime *runtime, GError *failure, plugin_error **error) {
    if (G_UNLIKELY(failure) && gp_error_status(failure) == PLUGIN_ERROR_FAULT) {
        // Whatever context this call has added, each call tells of the fault in the same words.
        g_clear_error(&failure);
        gp_device_sound(runtime->device, &failure);
        gp_emit_error(runtime, NULL, failure);
    }
    return gp_finish(failure, error);
}

char *gp_explain_bad_slot(const plugin_runtime *runtime, plugin_slot number,
                          const char *interface) {
    if (!number)
        return g_strdup("slot 0, which is empty");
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
    plugin_slot number = 0;
    if (!gp_device_sound(runtime->device, error))
        return FALSE;
    if (G_LIKELY(!gp_device_take_bad_call(runtime->device, &number)))
        return TRUE;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&runtime->lock);
    g_autofree char *which = gp_explain_bad_slot(runtime, number, NULL);
    return gp_fail(error, PLUGIN_ERROR_CALL, "earlier work called %s; the call gave zero", which);
}
