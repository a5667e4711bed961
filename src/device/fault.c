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

// Every rebind comes here, so the text is built without printf(), whose cost would show.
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

// Takes `fault`, and keeps it unless the device has one already.
static gboolean record_fault(gp_device *device, GError *fault, GError **error) {
    GError *none = NULL;
    if (!atomic_compare_exchange_strong(&device->fault, &none, fault))
        g_error_free(fault);
    return gp_device_check_fault(device, error);
}

gboolean gp_device_fault(gp_device *device, const char *cause, GError **error) {
    GError *fault = NULL;
    gp_fail(&fault, PLUGIN_ERROR_FAULT, "the device faulted, and the process must restart: %s",
            cause);
    g_autoptr(GString) launches = g_string_new(NULL);
    const unsigned count = device->launch_count;
    for (unsigned age = 0; age < MIN(count, GP_RECENT); age++) {
        const char *name = device->launches[(count - age) % GP_RECENT];
        g_string_append_printf(launches, "%s %s", age ? "," : "", name ? name : "?");
    }
    gp_error_note(&fault, NULL, "the latest launches, newest first:%s",
                  count ? launches->str : " none");
    g_autoptr(GString) changes = g_string_new(NULL);
    gp_mutex_lock(&device->changes_lock);
    for (unsigned age = 0; age < MIN(device->change_count, GP_RECENT); age++)
        g_string_append_printf(changes, "%s %s", age ? ";" : "",
                               device->changes[(device->change_count - age) % GP_RECENT]);
    gp_mutex_unlock(&device->changes_lock);
    gp_error_note(&fault, NULL, "the latest changes, newest first:%s", changes->str);
    return record_fault(device, fault, error);
}

gboolean gp_device_fail_for_good(gp_device *device, const char *message, GError **error) {
    return record_fault(device, g_error_new_literal(GP_ERROR, PLUGIN_ERROR_FAULT, message), error);
}

gboolean gp_device_check_fault(gp_device *device, GError **error) {
    const GError *fault = device->fault;
    if (!fault)
        return !device->ops->check || device->ops->check(device, error);
    g_propagate_error(error, g_error_copy(fault));
    return FALSE;
}
