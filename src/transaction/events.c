// Tells the program what has happened: events and faults.
#include "base/error.h"
#include "transaction/runtime.h"

gboolean gp_add_follower(plugin_runtime *runtime, gp_follower follower, guint most) {
    GP_LOCK_SCOPE(&runtime->event_lock);
    if (runtime->followers->len >= most)
        return FALSE;
    g_array_append_val(runtime->followers, follower);
    return TRUE;
}

void gp_remove_follower(plugin_runtime *runtime, const void *data) {
    GP_LOCK_SCOPE(&runtime->event_lock);
    for (guint i = runtime->followers->len; i > 0; i--) {
        if (g_array_index(runtime->followers, gp_follower, i - 1).data == data)
            g_array_remove_index(runtime->followers, i - 1);
    }
}

void gp_emit_event(plugin_runtime *runtime, const plugin_event *event) {
    plugin_event dated = *event;
    GP_LOCK_SCOPE(&runtime->event_lock);
    dated.time = g_get_real_time();
    GP_EACH(const gp_follower, follower, runtime->followers)
        follower->function(&dated, follower->data);
    if (!runtime->options.on_event)
        return;
    const unsigned ranks = gp_ranks_suspend();
    runtime->options.on_event(&dated, runtime->options.user);
    gp_ranks_restore(ranks);
}

void gp_emit(plugin_runtime *runtime, plugin_event_kind kind, const char *subject,
             const char *format, ...) {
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

plugin_status gp_finish_call(plugin_runtime *runtime, GError *failure, plugin_error **error) {
    if (G_UNLIKELY(failure) && gp_error_status(failure) == PLUGIN_ERROR_FAULT) {
        // Whatever context this call has added, each call tells of the fault in the same words.
        g_clear_error(&failure);
        gp_device_check_fault(runtime->device, &failure);
        gp_emit_error(runtime, NULL, failure);
    }
    return gp_finish(failure, error);
}
