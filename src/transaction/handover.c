#include "transaction/handover.h"

#include "model/settings.h"
#include "model/variable_type.h"

// One commit's work, under the closed gate and the lock.
typedef struct passage {
    plugin_transaction *transaction;
    const gp_model *live;
    GHashTable *assigned; // the keys that the transaction sets or restores
    GPtrArray *warnings;
    gp_handover handover;
} passage;

static gboolean is_kept(const gp_unit *unit, const gp_variable *variable) {
    const char *const *listed = unit->source->options->keep;
    return variable->keep || unit->source->dispatcher ||
           (listed && g_strv_contains(listed, variable->name));
}

static const gp_object *linked_object(const gp_generation *generation, guint part) {
    return g_array_index(generation->image->parts, gp_part, part).object;
}

// The variable in the live generation whose contents this one takes over, if any.
static gp_place heir_of(const passage *p, const gp_unit *unit, const gp_variable *variable) {
    const gp_unit *before = g_hash_table_lookup(p->live->units, unit->source->name);
    const gp_variable *own = gp_object_variable(unit->object, variable->name);
    if (!before || gp_shape_is_const(own ? &own->shape : &variable->shape))
        return (gp_place){0};
    const guint part = gp_model_part(p->live, before);
    const gp_variable *old = gp_object_variable(
        linked_object(p->transaction->runtime->device->live, part), variable->name);
    if (old && before->identity == unit->identity && old->shape.size == variable->shape.size)
        return (gp_place){part, old};
    if (!old || !is_kept(unit, variable))
        return (gp_place){0};
    g_autofree char *difference = NULL;
    if (!gp_variable_type_changed(before, old, unit, variable, &difference))
        return (gp_place){part, old};
    gp_strings_add(p->warnings, "warning: '%s/%s' starts afresh, since its type has changed: %s",
                   unit->source->name, variable->name, difference);
    return (gp_place){0};
}

static void plan_variables(const passage *p, guint part) {
    const gp_model *draft = p->transaction->draft;
    const gp_unit *unit = draft->order->pdata[part];
    GP_EACH(const gp_variable, variable,
            linked_object(p->transaction->generation, part)->variables) {
        g_autofree char *key = gp_variable_key(unit, variable);
        const gp_carry carry = {
            g_hash_table_contains(p->assigned, key) ? (gp_place){0} : heir_of(p, unit, variable),
            {part, variable}};
        if (carry.from.variable) {
            g_array_append_val(p->handover.carries, carry);
            continue;
        }
        const gp_preset preset = {carry.to,
                                  gp_remembered(draft, key, &variable->shape, p->warnings)};
        if (preset.bytes)
            g_array_append_val(p->handover.presets, preset);
    }
}

// A twin that stays loaded keeps its variables by itself, so it needs only what was assigned.
static void update_twins(const passage *p) {
    const gp_model *draft = p->transaction->draft;
    for (guint i = 1; i < draft->order->len; i++) {
        gp_unit *unit = draft->order->pdata[i];
        const gp_unit *before = g_hash_table_lookup(p->live->units, unit->source->name);
        if (before && before->identity == unit->identity && before->twin && !unit->twin)
            unit->twin = gp_twin_ref(before->twin);
        if (unit->twin && (!before || before->twin != unit->twin))
            gp_twin_catch_up(draft, unit);
        GP_EACH(const gp_variable, variable, unit->object->variables) {
            g_autofree char *key = unit->twin ? gp_variable_key(unit, variable) : NULL;
            if (key && g_hash_table_contains(p->assigned, key)) {
                g_autoptr(GBytes) bytes = gp_remembered(draft, key, &variable->shape, NULL);
                gp_twin_store(unit, variable, bytes);
            }
        }
    }
    GP_EACH(const gp_carry, carry, p->handover.carries) {
        const gp_unit *before = p->live->order->pdata[carry->from.part];
        const gp_unit *unit = draft->order->pdata[carry->to.part];
        if (before->twin && unit->twin && before->twin != unit->twin)
            gp_twin_carry(unit->twin, before->twin, carry->to.variable);
    }
}

static void clear_preset(void *preset) {
    g_bytes_unref(((gp_preset *)preset)->bytes);
}

gboolean gp_hand_over(plugin_transaction *transaction, GPtrArray *warnings, GError **error) {
    gp_device *device = transaction->runtime->device;
    const gp_model *draft = transaction->draft;
    g_autofree plugin_slot *targets = g_new0(plugin_slot, draft->numbered->len);
    g_autofree GBytes **parameters = g_new0(GBytes *, draft->numbered->len);
    GP_EACH_VALUE(gp_slot, slot, draft->slots) {
        gp_slot_update_parameters(draft, slot, warnings);
        targets[slot->number] = slot->target;
        parameters[slot->number] = slot->parameters;
    }
    g_autoptr(GHashTable) assigned = g_hash_table_new(g_str_hash, g_str_equal);
    GP_EACH(const gp_assignment, assignment, transaction->assignments)
        g_hash_table_add(assigned, assignment->key);
    g_autoptr(GArray) carries = g_array_new(FALSE, FALSE, sizeof(gp_carry));
    g_autoptr(GArray) presets = g_array_new(FALSE, FALSE, sizeof(gp_preset));
    g_array_set_clear_func(presets, clear_preset);
    const passage p = {transaction,
                       transaction->runtime->model,
                       assigned,
                       warnings,
                       {targets, parameters, carries, presets}};
    for (guint part = 1; part < draft->order->len; part++)
        plan_variables(&p, part);

    guint left_behind = 0;
    if (!device->ops->publish(device, transaction->generation, &p.handover, &left_behind, error))
        return FALSE;
    transaction->generation = NULL;
    update_twins(&p);
    if (left_behind)
        gp_strings_add(
            warnings,
            "warning: %u CUDA graph%s captured from the previous generation will keep running its "
            "code, with its variables; capture again, or use plugin_graph_create()",
            left_behind, left_behind == 1 ? "" : "s");
    return TRUE;
}
