#include "transaction/update.h"

#include "model/plan.h"
#include "model/settings.h"

#include <string.h>

// Inlined code reads a function's parameters from the table, so any instance of it will do.
static gboolean inlines_the_same(const gp_model *live, const gp_model *draft, plugin_slot number) {
    const gp_slot *before = gp_model_slot(live, number);
    const gp_slot *after = gp_model_slot(draft, number);
    if (!before || !after || !before->wants_inline || !after->wants_inline)
        return !(before && before->wants_inline) && !(after && after->wants_inline);
    const gp_slot *old_target = gp_model_slot(live, before->target);
    const gp_slot *target = gp_model_slot(draft, after->target);
    return (old_target ? old_target->export : NULL) == (target ? target->export : NULL);
}

gboolean gp_draft_has_new_code(const plugin_transaction *transaction) {
    const gp_model *live = transaction->runtime->model;
    const gp_model *draft = transaction->draft;
    if (!transaction->runtime->device->live || gp_inlined_form_of(transaction) ||
        live->order->len != draft->order->len ||
        memcmp(live->order->pdata, draft->order->pdata, live->order->len * sizeof(void *)) != 0)
        return TRUE;
    GP_EACH_VALUE(const gp_slot, slot, live->slots) {
        if (slot->pinned && !inlines_the_same(live, draft, slot->number))
            return TRUE;
    }
    return FALSE;
}

// No kernel that has been launched can know a slot that has only now got its number.
static gboolean is_invisible_to_kernels(const plugin_transaction *transaction,
                                        const gp_change *change) {
    if (!gp_change_applies(change) || change->kind == GP_CHANGE_INTERFACE ||
        change->kind == GP_CHANGE_INLINE)
        return TRUE;
    if (change->kind != GP_CHANGE_INSTANCE && change->kind != GP_CHANGE_BIND)
        return FALSE;
    const gp_slot *slot = g_hash_table_lookup(transaction->draft->slots, change->name);
    return slot && slot->number >= transaction->runtime->slot_names->len;
}

// One value from outside the program has no place among the program's launches, and nothing to be
// atomic with. It is written at once, as plugin_set() in a stream of its own would.
static gboolean needs_ordering(const plugin_transaction *transaction) {
    guint visible = 0;
    gboolean sets = TRUE;
    for (guint i = 0; i < transaction->changes->len; i++) {
        const gp_change *change = transaction->changes->pdata[i];
        if (is_invisible_to_kernels(transaction, change))
            continue;
        visible++;
        sets &= change->kind == GP_CHANGE_SET;
    }
    return visible && !(visible == 1 && sets && transaction->external &&
                        !transaction->runtime->options.manual_commit);
}

gp_update gp_update_plan(const plugin_transaction *transaction) {
    gp_update update = {
        gp_plan_slots(transaction->runtime->device->live->image, transaction->draft),
        needs_ordering(transaction), FALSE};
    GP_EACH(const gp_assignment, assignment, transaction->assignments) {
        gp_unit *unit = NULL;
        const gp_variable *variable =
            gp_variable_with_key(transaction->draft, assignment->key, &unit);
        update.needs_relaunch |= variable && variable->definition->kind == GP_SYMBOL_CONSTANT;
    }
    GP_EACH_CHANGE(change, transaction, GP_CHANGE_BIND) {
        const gp_slot *slot = g_hash_table_lookup(transaction->draft->slots, change->name);
        update.needs_relaunch |= slot && !is_invisible_to_kernels(transaction, change) &&
                                 g_str_has_prefix(slot->interface, "__global__");
    }
    return update;
}

gboolean gp_update_keep_inlining(const plugin_transaction *transaction) {
    const gp_model *live = transaction->runtime->model;
    const gp_model *draft = transaction->draft;
    gboolean same = TRUE;
    for (plugin_slot number = 1; number < draft->numbered->len; number++) {
        const gp_slot *before = gp_model_slot(live, number);
        gp_slot *slot = gp_model_slot(draft, number);
        same &= inlines_the_same(live, draft, number);
        if (before && slot) {
            slot->pinned = before->pinned;
            gp_slot_set(&slot->reason, before->reason);
        }
    }
    return same;
}
