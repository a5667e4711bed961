// Keeps the latest launches and changes, to name them once the device has faulted.
#include "base/error.h"
#include "device/device.h"

#include <string.h>

void gp_device_note_launch(gp_device *device, const char *name) {
    const unsigned count = atomic_load_explicit(&device->launch_count, memory_order_relaxed);
    if (atomic_load_explicit(&device->launches[count % GP_RECENT], memory_order_relaxed) == name)
        return;
    atomic_store_explicit(&device->launches[(count + 1) % GP_RECENT], name, memory_order_release);
    atomic_store_explicit(&device->launch_count, count + 1, memory_order_relaxed);
}

void gp_device_note_change(gp_device *device, const char *text) {
    GP_LOCK_SCOPE(&device->changes_lock);
    g_strlcpy(device->changes[++device->change_count % GP_RECENT], text, GP_CHANGE_LENGTH);
}

// This is on the path of every rebind, where printf() would show.
void gp_device_note_bind(gp_device *device, const char *slot, const char *target) {
    const char *const parts[] = {"bound ", slot, " to ", target ? target : "nothing"};
    GP_LOCK_SCOPE(&device->changes_lock);
    char *const text = device->changes[++device->change_count % GP_RECENT];
    char *end = text;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        end =
            mempcpy(end, parts[i], strnlen(parts[i], (size_t)(text + GP_CHANGE_LENGTH - 1 - end)));
    *end = '\0';
}

gboolean gp_device_fault(gp_device *device, const char *cause, GError **error) {
    GString *message = g_string_new(NULL);
    g_string_printf(message,
                    "the device faulted, and the process must restart: %s\n"
                    "note: the latest launches, newest first:",
                    cause);
    const unsigned count = device->launch_count;
    for (unsigned age = 0; age < MIN(count, GP_RECENT); age++) {
        const char *name = device->launches[(count - age) % GP_RECENT];
        g_string_append_printf(message, "%s %s", age ? "," : "", name ? name : "?");
    }
    g_string_append(message, count ? "" : " none");
    g_string_append(message, "\nnote: the latest changes, newest first:");
    gp_mutex_lock(&device->changes_lock);
    for (unsigned age = 0; age < MIN(device->change_count, GP_RECENT); age++)
        g_string_append_printf(message, "%s %s", age ? ";" : "",
                               device->changes[(device->change_count - age) % GP_RECENT]);
    gp_mutex_unlock(&device->changes_lock);

    g_autofree char *text = g_string_free(message, FALSE);
    return gp_device_fail_for_good(device, text, error);
}

gboolean gp_device_fail_for_good(gp_device *device, const char *message, GError **error) {
    char *text = g_strdup(message);
    char *none = NULL;
    if (!atomic_compare_exchange_strong(&device->fault, &none, text))
        g_free(text);
    return gp_device_check_fault(device, error);
}

gboolean gp_device_check_fault(gp_device *device, GError **error) {
    const char *fault = device->fault;
    if (fault)
        return gp_fail(error, PLUGIN_ERROR_FAULT, "%s", fault);
    return !device->ops->check || device->ops->check(device, error);
}
