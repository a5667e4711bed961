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

static gp_recent_change *next_change(gp_device *device) {
    const unsigned count = atomic_load_explicit(&device->change_count, memory_order_relaxed) + 1;
    atomic_store_explicit(&device->change_count, count, memory_order_relaxed);
    return &device->changes[count % GP_RECENT];
}

void gp_device_note_change(gp_device *device, const char *text) {
    GP_LOCK_SCOPE(&device->changes_lock);
    gp_recent_change *change = next_change(device);
    change->slot = NULL;
    g_strlcpy(change->text, text, GP_CHANGE_LENGTH);
}

// This is on the path of every rebind, where a lock or a copy of the names would show.
void gp_device_note_bind(gp_device *device, const char *slot, const char *target) {
    gp_recent_change *change = next_change(device);
    atomic_store_explicit(&change->target, target, memory_order_release);
    atomic_store_explicit(&change->slot, slot, memory_order_release);
}

static void append_changes(gp_device *device, GString *message) {
    GP_LOCK_SCOPE(&device->changes_lock);
    const unsigned count = device->change_count;
    for (unsigned age = 0; age < MIN(count, GP_RECENT); age++) {
        const gp_recent_change *change = &device->changes[(count - age) % GP_RECENT];
        const char *slot = change->slot;
        const char *target = change->target;
        g_string_append(message, age ? "; " : " ");
        if (slot)
            g_string_append_printf(message, "bound %s to %s", slot, target ? target : "nothing");
        else
            g_string_append(message, change->text);
    }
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
    append_changes(device, message);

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
