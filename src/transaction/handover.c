#include "transaction/handover.h"

#include "model/settings.h"
#include "model/variable_type.h"

#include <string.h>

typedef struct planner {
    const gp_model *live, *draft;
    GHashTable *assigned; // the keys that the transaction sets or restores
    GArray *starts;
    GPtrArray *warnings;
} planner;

static gboolean is_all_zeros(const guint8 *bytes, size_t size) {
    return !bytes || (!*bytes && memcmp(bytes, bytes + 1, size - 1) == 0);
}

// For two variables of one size.
static gboolean initialiser_changed(const gp_variable *old, const gp_variable *variable) {
    const size_t size = variable->shape.size;
    return old->initial && variable->initial
               ? memcmp(old->initial, variable->initial, size) != 0
               : !is_all_zeros(old->initial, size) || !is_all_zeros(variable->initial, size);
}

// A dispatcher's variables are kept unless they are const, and of some that is not known. If such
// a one has a new initialiser, a function's static takes it, since nothing else could give it that.
static gboolean outlasts_initialiser(const planner *p, const gp_unit *unit, const gp_variable *old,
                                     const gp_variable *variable) {
    if (!unit->source->dispatcher || variable->shape.element || variable->keep ||
        !initialiser_changed(old, variable))
        return TRUE;
    gp_strings_add(p->warnings,
                   variable->nameable
                       ? "warning: '%s/%s' keeps its value although its initialiser has changed; "
                         "if it is const, declare it with PLUGIN_VARIABLE"
                       : "warning: '%s/%s' starts afresh, since its initialiser has changed",
                   unit->source->name, variable->name);
    return variable->nameable;
}

// The live variable whose contents this one keeps, if any. Bytes that were written to a variable
// are forgotten if its type has changed.
static const gp_variable *find_predecessor(const planner *p, const gp_unit *unit,
                                           const gp_variable *variable, const char *key) {
    const gp_unit *before = g_hash_table_lookup(p->live->units, unit->source->name);
    if (before && before->object == unit->object && before->identity == unit->identity)
        return variable;
    const gp_variable *old = before ? gp_object_variable(before->object, variable->name) : NULL;
    if (!old || (before->identity == unit->identity && old->shape.size == variable->shape.size))
        return old;
    const gp_value *value = g_hash_table_lookup(p->draft->values, key);
    const gboolean written = value && !value->numbers;
    const gboolean kept = (gp_is_kept(unit, variable) || gp_value_is_on_device(value)) &&
                          !gp_shape_is_const(&variable->shape);
    g_autofree char *difference = NULL;
    if ((!kept && !written) || !gp_variable_type_changed(before, old, unit, variable, &difference))
        return kept && outlasts_initialiser(p, unit, old, variable) ? old : NULL;
    if (kept)
        gp_strings_add(p->warnings,
                       "warning: '%s/%s' starts afresh, since its type has changed: %s",
                       unit->source->name, variable->name, difference);
    else
        gp_strings_add(
            p->warnings,
            "warning: '%s/%s' is back at its initial value, since it now has another type "
            "than the bytes that were written: %s",
            unit->source->name, variable->name, difference);
    if (written)
        g_hash_table_remove(p->draft->values, key);
    return NULL;
}

// Several of the dispatcher's files can define one inline variable, and each would keep it while
// another is edited. So a reason to start it anew has to overrule the others.
static gboolean restarts_for_all_files(const planner *p, const gp_unit *unit,
                                       const gp_start *start) {
    if (!unit->source->dispatcher || !start->variable->definition->weak)
        return FALSE;
    const gp_unit *before = g_hash_table_lookup(p->live->units, unit->source->name);
    return gp_shape_is_const(&start->variable->shape) ||
           (!start->from && before && gp_object_variable(before->object, start->variable->name));
}

static void plan_variable(const planner *p, const gp_unit *unit, const gp_variable *variable) {
    g_autofree char *key = gp_variable_key(unit, variable);
    gp_start start = {variable, .assigned = g_hash_table_contains(p->assigned, key)};
    if (!start.assigned)
        start.from = find_predecessor(p, unit, variable, key);
    if (restarts_for_all_files(p, unit, &start))
        start = (gp_start){variable, .assigned = TRUE};
    if (!start.from)
        start.spans = gp_remembered(p->draft, key, &variable->shape, p->warnings);
    g_array_append_val(p->starts, start);
}

static void plan_all_variables(const planner *p) {
    for (guint i = 1; i < p->draft->order->len; i++) {
        const gp_unit *unit = p->draft->order->pdata[i];
        GP_EACH(const gp_variable, variable, unit->object->variables)
            plan_variable(p, unit, variable);
    }
}

static void plan_assigned_variables(const planner *p) {
    GP_EACH_VALUE(const char, key, p->assigned) {
        gp_unit *unit = NULL;
        const gp_variable *variable = gp_variable_with_key(p->draft, key, &unit);
        if (variable)
            plan_variable(p, unit, variable);
    }
}

// A twin that stays loaded keeps its variables by itself, so it needs only what was assigned.
static void update_twin(const planner *p, gp_unit *unit, GHashTable *starts) {
    const gp_unit *before = g_hash_table_lookup(p->live->units, unit->source->name);
    if (before && before->identity == unit->identity && before->twin && !unit->twin)
        unit->twin = gp_twin_ref(before->twin);
    if (!unit->twin)
        return;
    const gboolean fresh = !before || before->twin != unit->twin;
    if (fresh)
        gp_twin_catch_up(p->draft, unit);
    GP_EACH(const gp_variable, variable, unit->object->variables) {
        const gp_start *start = g_hash_table_lookup(starts, variable);
        if (start && start->assigned)
            gp_twin_store(unit, variable, start->spans);
        else if (start && start->from && fresh && before && before->twin &&
                 !gp_shape_is_const(&variable->shape))
            gp_twin_carry(unit->twin, before->twin, variable);
    }
}

static void update_twins(const planner *p) {
    g_autoptr(GHashTable) starts = g_hash_table_new(NULL, NULL);
    GP_EACH(gp_start, start, p->starts)
        g_hash_table_insert(starts, (gp_variable *)start->variable, start);
    for (guint i = 1; i < p->draft->order->len; i++)
        update_twin(p, p->draft->order->pdata[i], starts);
}

static void clear_start(void *start) {
    g_clear_pointer(&((gp_start *)start)->spans, g_array_unref);
}

gboolean gp_hand_over(plugin_transaction *transaction, const gp_update *update, GPtrArray *warnings,
                      GError **error) {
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
    g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(gp_start));
    g_array_set_clear_func(starts, clear_start);
    const planner p = {transaction->runtime->model, draft, assigned, starts, warnings};
    (update ? plan_assigned_variables : plan_all_variables)(&p);

    guint left_behind = 0;
    // The driver may wait here, so look-ups go on. The other locks keep bindings and values still.
    gp_mutex_unlock(&transaction->runtime->lock);
    const gboolean published =
        device->ops->publish(device, transaction->generation, update,
                             &(gp_handover){targets, parameters, starts}, &left_behind, error);
    gp_mutex_lock(&transaction->runtime->lock);
    if (!published)
        return FALSE;
    transaction->generation = NULL;
    update_twins(&p);
    if (left_behind)
        gp_strings_add(warnings,
                       "warning: %u CUDA graph%s captured from the previous generation will keep "
                       "running its code, with its bindings and __constant__ variables; capture "
                       "again, or use plugin_graph_create()",
                       left_behind, left_behind == 1 ? "" : "s");
    return TRUE;
}
