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

// Takes `fault`, and keeps it unless the device has one already.
static gboolean record_fault(gp_device *device, GError *fault, GError **error) {
    GError *none = NULL;
    if (!device->fault)
        device->fault_time = g_get_real_time();
    if (!atomic_compare_exchange_strong(&device->fault, &none, fault))
        g_error_free(fault);
    return gp_device_check_fault(device, error);
}

gboolean gp_device_fault(gp_device *device, const char *cause, GError **error) {
    if (device->on_fault && !device->fault)
        device->on_fault(device->fault_data);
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
    append_changes(device, changes);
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
