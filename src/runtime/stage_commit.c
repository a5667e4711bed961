// Works out what state goes where, and makes a prepared generation live.
#include "base/error.h"
#include "base/thread.h"
#include "runtime/promoter.h"
#include "runtime/service.h"
#include "runtime/settings.h"
#include "runtime/transaction.h"

#include <string.h>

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
    if (!before || gp_shape_is_const(&variable->shape))
        return (gp_place){0};
    const guint part = gp_model_part(p->live, before);
    const gp_variable *old = gp_object_variable(
        linked_object(p->transaction->runtime->device->live, part), variable->name);
    if (old && before->identity == unit->identity && old->shape.size == variable->shape.size)
        return (gp_place){part, old};
    if (!old || !is_kept(unit, variable))
        return (gp_place){0};
    if (gp_shapes_equal(&old->shape, &variable->shape))
        return (gp_place){part, old};
    gp_strings_add(p->warnings, "warning: '%s/%s' starts afresh, since its type has changed",
                   unit->source->name, variable->name);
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

static gboolean publish(plugin_transaction *transaction, GPtrArray *warnings, GError **error) {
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

// Leaves the model that was live as the transaction's draft.
static void install(plugin_transaction *transaction) {
    plugin_runtime *runtime = transaction->runtime;
    for (guint i = 0; i < transaction->fresh_slots->len; i++) {
        const gp_slot *slot = transaction->fresh_slots->pdata[i];
        g_ptr_array_add(runtime->slot_names, g_strdup(slot->name));
        g_hash_table_insert(runtime->slot_numbers, gp_slot_key(slot),
                            GUINT_TO_POINTER(slot->number));
    }
    gp_model *retired = runtime->model;
    runtime->model = transaction->draft;
    transaction->draft = retired;
    GP_EACH_VALUE(const gp_change, author, transaction->authors) {
        const gp_unit *unit = g_hash_table_lookup(runtime->model->units, author->name);
        if (unit &&
            unit->version > GPOINTER_TO_UINT(g_hash_table_lookup(runtime->versions, author->name)))
            g_hash_table_insert(runtime->versions, g_strdup(author->name),
                                GUINT_TO_POINTER(unit->version));
    }
    if (transaction->origin != GP_FROM_PROMOTER)
        gp_promoter_restart(runtime);
}

static void clear_failures(const plugin_transaction *transaction) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&transaction->runtime->lock);
    for (guint i = 0; i < transaction->changes->len; i++) {
        const gp_change *change = transaction->changes->pdata[i];
        if (!change->error && change->kind >= GP_CHANGE_DISPATCHER &&
            change->kind <= GP_CHANGE_ROLLBACK)
            g_hash_table_remove(transaction->runtime->failures, change->name);
    }
}

// With the turn, the live model's units stay as they are.
static void announce(const plugin_transaction *transaction, const GPtrArray *warnings) {
    plugin_runtime *runtime = transaction->runtime;
    for (guint i = 0; i < warnings->len; i++)
        gp_emit(runtime, PLUGIN_EVENT_WARNING, NULL, "%s", (const char *)warnings->pdata[i]);
    g_autoptr(GPtrArray) authors = gp_sorted_values(transaction->authors);
    for (guint i = 0; i < authors->len; i++) {
        const gp_change *author = authors->pdata[i];
        const gp_unit *unit = g_hash_table_lookup(runtime->model->units, author->name);
        g_autofree char *what =
            unit ? g_strdup_printf("%s %s version %u",
                                   author->kind == GP_CHANGE_ROLLBACK ? "rolled back to" : "loaded",
                                   author->name, unit->version)
                 : g_strdup_printf("unloaded %s", author->name);
        gp_device_note_change(runtime->device, what);
        gp_emit(runtime, unit ? PLUGIN_EVENT_LOADED : PLUGIN_EVENT_UNLOADED, author->name, "%s",
                what);
    }
    for (guint i = 0; i < transaction->changes->len; i++) {
        const gp_change *change = transaction->changes->pdata[i];
        if (change->kind == GP_CHANGE_BIND && !change->error)
            gp_device_note_bind(runtime->device, change->name, change->text);
    }
    GP_EACH_VALUE(const gp_slot, slot, runtime->model->slots) {
        if (slot->pinned)
            gp_emit(runtime, PLUGIN_EVENT_INLINED, slot->name, "the slot %s runs inlined",
                    slot->name);
    }
    if (runtime->device->live->number > 1)
        gp_emit(runtime, PLUGIN_EVENT_COMMITTED, NULL, "generation %" G_GUINT64_FORMAT " is live",
                runtime->device->live->number);
}

gboolean gp_stage_commit(plugin_transaction *transaction, GError **error) {
    plugin_runtime *runtime = transaction->runtime;
    gp_device *device = runtime->device;
    if (!transaction->differs) {
        clear_failures(transaction);
        return TRUE;
    }
    const gint64 start = g_get_monotonic_time();
    g_autoptr(GPtrArray) warnings = gp_strings_new();
    gp_device_close(device);
    g_mutex_lock(&runtime->lock);
    // A rebind can overtake a promotion, which then has nothing to say.
    const gboolean overtaken =
        transaction->origin == GP_FROM_PROMOTER && transaction->revision != runtime->revision;
    const gboolean live = !overtaken && gp_draft_catch_up(transaction, error) &&
                          publish(transaction, warnings, error);
    if (live)
        install(transaction);
    g_mutex_unlock(&runtime->lock);
    gp_device_release(device);
    transaction->timings.commit = gp_ms_since(start);
    gp_transaction_resume(transaction);
    if (!live)
        return overtaken;

    g_mutex_lock(&runtime->lock);
    runtime->timings = transaction->timings;
    g_mutex_unlock(&runtime->lock);
    clear_failures(transaction);
    announce(transaction, warnings);
    gp_service_wake(runtime, TRUE);
    return TRUE;
}
