#include "live/rebind.h"

#include "transaction/inlined_form.h"
#include "transaction/pipeline.h"

static gp_slot *in_use(const plugin_runtime *runtime, plugin_slot number, const char *verb,
                       GError **error) {
    gp_slot *slot = gp_model_slot(runtime->model, number);
    if (!slot) {
        g_autofree char *which = gp_explain_bad_slot(runtime, number, NULL);
        gp_fail(error, PLUGIN_ERROR_ARGUMENT, "cannot %s %s", verb, which);
    }
    return slot;
}

// Finds the two slots of a rebind. `target` is NULL for the number 0.
static gboolean find_slots(const plugin_runtime *runtime, plugin_slot named, plugin_slot number,
                           gp_slot **slot, const gp_slot **target, GError **error) {
    *slot = in_use(runtime, named, "rebind", error);
    if (!*slot)
        return FALSE;
    if ((*slot)->kind != PLUGIN_SLOT_NAMED)
        return gp_fail(
            error, PLUGIN_ERROR_ARGUMENT,
            "'%s' is not a named slot, so it cannot be rebound; plugin_declare_slot() makes one",
            (*slot)->name);
    *target = number ? in_use(runtime, number, "bind to", error) : NULL;
    return !number || (*target && gp_can_bind(*slot, *target, error));
}

static void record_binding(plugin_runtime *runtime, gp_slot *slot, const gp_slot *target) {
    GP_LOCK_SCOPE(&runtime->lock);
    slot->target = target ? target->number : 0;
    g_clear_pointer(&slot->refers_to, g_ref_string_release);
    slot->refers_to = target ? g_ref_string_acquire(target->name) : NULL;
    gp_device_note_bind(runtime->device, runtime->slot_names->pdata[slot->number],
                        runtime->slot_names->pdata[slot->target]);
    if (slot->wants_inline)
        gp_invalidate_inlining(runtime);
}

// Needs the gate, which keeps the model from being replaced, and the rebind lock, which keeps its
// bindings still. The runtime's lock is not held over the patch, since the driver may wait there.
// The callers of an inlined slot do not read the table, so for that it stores a change to commit.
static gboolean patch_table(plugin_runtime *runtime, plugin_slot named, plugin_slot number,
                            plugin_stream stream, gp_change **change, GError **error) {
    gp_slot *slot = NULL;
    const gp_slot *target = NULL;
    // A lost context shows in the bind itself, and a second question to the driver costs time.
    if (G_UNLIKELY(runtime->device->fault))
        return gp_device_check_fault(runtime->device, error);
    if (!find_slots(runtime, named, number, &slot, &target, error))
        return FALSE;
    // A pinned slot's entry is written as it stands, which holds the stream to the same rules.
    gp_device *device = runtime->device;
    if (device->ops->bind &&
        !device->ops->bind(device, named, slot->pinned ? slot->target : number, stream, error))
        return FALSE;
    if (!slot->pinned)
        record_binding(runtime, slot, target);
    else if (slot->target != number)
        *change = gp_change_new(GP_CHANGE_BIND, slot->name, target ? target->name : NULL);
    return TRUE;
}

gboolean gp_rebind(plugin_runtime *runtime, plugin_slot named, plugin_slot target,
                   plugin_stream stream, GError **error) {
    gp_change *change = NULL;
    gp_gate_lock_shared(runtime->device);
    gp_mutex_lock(&runtime->rebind_lock);
    const gboolean patched = patch_table(runtime, named, target, stream, &change, error);
    gp_mutex_unlock(&runtime->rebind_lock);
    gp_gate_unlock(runtime->device);
    if (change)
        return gp_commit_change(runtime, change, error);
    if (patched)
        gp_notify(runtime, GP_NOTICE_MODEL);
    return patched;
}
