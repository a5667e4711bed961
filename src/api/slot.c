// Finding slots, and rebinding them in place.
#include "background/inliner.h"
#include "background/watcher.h"
#include "base/error.h"

plugin_status plugin_lookup(plugin_runtime *runtime, const char *name, plugin_slot *slot,
                            plugin_error **error) {
    GP_REQUIRE(runtime != NULL && name != NULL && slot != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    GError *failure = NULL;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&runtime->lock);
    const gp_slot *found = gp_model_find(runtime->model, name, error ? &failure : NULL);
    *slot = found ? found->number : 0;
    return found || failure ? gp_finish(failure, error) : PLUGIN_ERROR_NOT_FOUND;
}

plugin_slot plugin_find(plugin_runtime *runtime, const char *name) {
    plugin_slot slot = 0;
    plugin_lookup(runtime, name, &slot, NULL);
    return slot;
}

const char *plugin_slot_name(plugin_runtime *runtime, plugin_slot slot) {
    if (gp_is_inherited(runtime))
        return NULL;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&runtime->lock);
    return slot < runtime->slot_names->len ? runtime->slot_names->pdata[slot] : NULL;
}

static gp_slot *in_use(const plugin_runtime *runtime, plugin_slot number, const char *verb,
                       GError **error) {
    gp_slot *slot = gp_model_slot(runtime->model, number);
    if (!slot) {
        g_autofree char *which = gp_explain_bad_slot(runtime, number, NULL);
        gp_fail(error, PLUGIN_ERROR_ARGUMENT, "cannot %s %s", verb, which);
    }
    return slot;
}

// Under the gate and the lock. Returns TRUE, and does nothing, if the table is not what the slot's
// callers read.
static gboolean patch_unless_pinned(plugin_runtime *runtime, plugin_slot named, plugin_slot number,
                                    plugin_stream stream, GError **error) {
    gp_slot *slot = in_use(runtime, named, "rebind", error);
    if (slot && slot->kind != PLUGIN_SLOT_NAMED)
        return gp_fail(
            error, PLUGIN_ERROR_ARGUMENT,
            "'%s' is not a named slot, so it cannot be rebound; plugin_declare_slot() makes one",
            slot->name);
    const gp_slot *target = slot && number ? in_use(runtime, number, "bind to", error) : NULL;
    if (!slot || (number && (!target || !gp_can_bind(slot, target, error))))
        return FALSE;
    // A pinned slot's entry is written as it stands, which holds the stream to the same rules.
    const gp_patch patch = {.slot = named, .target = slot->pinned ? slot->target : number};
    if (!runtime->device->ops->patch(runtime->device, &patch, stream, error))
        return FALSE;
    if (slot->pinned)
        return slot->target != number;
    slot->target = number;
    g_clear_pointer(&slot->refers_to, g_ref_string_release);
    slot->refers_to = target ? g_ref_string_acquire(target->name) : NULL;
    gp_device_note_bind(runtime->device, runtime->slot_names->pdata[named],
                        runtime->slot_names->pdata[number]);
    if (slot->wants_inline)
        gp_inliner_restart(runtime);
    return FALSE;
}

plugin_status plugin_bind(plugin_runtime *runtime, plugin_slot named, plugin_slot target,
                          plugin_stream stream, plugin_error **error) {
    GP_REQUIRE(runtime != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    GError *failure = NULL;
    gp_gate_lock_shared(runtime->device);
    g_mutex_lock(&runtime->lock);
    const gboolean pinned = gp_device_check_fault(runtime->device, &failure) &&
                            patch_unless_pinned(runtime, named, target, stream, &failure);
    g_mutex_unlock(&runtime->lock);
    gp_gate_unlock(runtime->device);
    if (pinned)
        return plugin_declare_slot(runtime, plugin_slot_name(runtime, named),
                                   plugin_slot_name(runtime, target), NULL, error);
    gp_watcher_wake(runtime, TRUE);
    return gp_finish_call(runtime, failure, error);
}
