#include "transaction/draft_slots.h"

#include "base/error.h"
#include "toolchain/names.h"
#include "transaction/draft.h"

#include <string.h>

static void list_functions(gp_model *draft) {
    gp_model_remove_functions(draft);
    GP_EACH_VALUE(gp_unit, unit, draft->units) {
        GP_EACH(const gp_export, export, unit->object->exports) {
            g_autofree char *name = g_strconcat(unit->source->name, "/", export->name, NULL);
            gp_slot *slot = gp_model_add_slot(draft, PLUGIN_SLOT_FUNCTION, name, export->interface);
            slot->unit = unit;
            slot->export = export;
        }
    }
}

// The slot of that name, if it is of this kind or absent.
static gboolean claim(const gp_model *draft, const char *name, plugin_slot_kind kind,
                      gp_slot **slot, GError **error) {
    *slot = g_hash_table_lookup(draft->slots, name);
    return !*slot || (*slot)->kind == kind ||
           gp_fail(error, PLUGIN_ERROR_CONFLICT, "the name '%s' is taken by the %s of that name",
                   name, gp_slot_kind_name(*slot));
}

static gboolean apply_instance(plugin_transaction *transaction, const gp_change *change,
                               GError **error) {
    gp_model *draft = transaction->draft;
    gp_slot *before = NULL;
    if (!claim(draft, change->name, PLUGIN_SLOT_INSTANCE, &before, error))
        return FALSE;
    if (!change->text && !before)
        return gp_is_undoing(change) ||
               gp_fail(error, PLUGIN_ERROR_NOT_FOUND, "no instance is called '%s'", change->name);
    g_hash_table_remove(draft->slots, change->name); // it may be named like its function
    gp_draft_assign(transaction, change, g_strconcat(change->name, "\n", NULL), NULL, TRUE);
    transaction->differs = TRUE;
    if (!change->text)
        return TRUE;
    const gp_slot *function = gp_model_find(draft, change->text, error);
    if (function && function->kind != PLUGIN_SLOT_FUNCTION)
        return gp_fail(error, PLUGIN_ERROR_ARGUMENT,
                       "an instance is made of a function, not of the %s '%s'",
                       gp_slot_kind_name(function), function->name);
    if (function)
        gp_slot_set(
            &gp_model_add_slot(draft, PLUGIN_SLOT_INSTANCE, change->name, function->interface)
                 ->refers_to,
            function->name);
    return function != NULL;
}

static gboolean declare(gp_model *draft, const gp_unit *unit, const gp_declaration *declared,
                        GHashTable *seen, GError **error) {
    gp_slot *slot = NULL;
    if (!claim(draft, declared->name, PLUGIN_SLOT_NAMED, &slot, error))
        return FALSE;
    const gboolean first = g_hash_table_add(seen, (char *)declared->name);
    if (slot && slot->type == gp_interface_hash(declared->interface))
        return TRUE;
    if (slot && !first) {
        const gp_location place = gp_source_locate(unit->source, declared->name);
        g_autofree char *type = gp_interface_type(slot->interface);
        return gp_fail_at(error, PLUGIN_ERROR_CONFLICT, &place,
                          "the slot '%s' is declared elsewhere as %s", slot->name, type);
    }
    // A slot whose type changes keeps its binding, which is refused unless it changes too.
    g_autofree char *target = slot ? g_strdup(slot->refers_to) : NULL;
    const gboolean wants_inline = slot && slot->wants_inline;
    slot = gp_model_add_slot(draft, PLUGIN_SLOT_NAMED, declared->name, declared->interface);
    gp_slot_set(&slot->refers_to, target);
    slot->wants_inline = wants_inline;
    return TRUE;
}

// The live units go first, so that a disagreement is blamed on a new one.
static gboolean declare_all(plugin_transaction *transaction, GError **error) {
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (int round = 0; round < 3; round++) {
        GP_EACH_VALUE(const gp_unit, unit, transaction->draft->units) {
            if (!unit->object->slots->len || round != (!gp_is_new_unit(transaction, unit) ? 0
                                                       : unit->source->dispatcher         ? 1
                                                                                          : 2))
                continue;
            GP_EACH(const gp_declaration, declared, unit->object->slots) {
                if (!declare(transaction->draft, unit, declared, seen, error))
                    return gp_blame(gp_author_of(transaction, unit->source->name), error);
            }
        }
    }
    return TRUE;
}

static GPtrArray *empty_named_slots(const gp_model *draft) {
    GPtrArray *names = g_ptr_array_new();
    GP_EACH_VALUE(const gp_slot, slot, draft->slots) {
        if (slot->kind == PLUGIN_SLOT_NAMED && !slot->refers_to)
            g_ptr_array_add(names, slot->name);
    }
    return names;
}

static gboolean no_such_slot(const plugin_transaction *transaction, const gp_change *change,
                             GError **error) {
    if (gp_is_undoing(change))
        return TRUE;
    g_autoptr(GPtrArray) empty = empty_named_slots(transaction->draft);
    g_autofree char *suggestion = gp_suggest(change->name, gp_strings_vector(empty));
    return gp_fail(error, PLUGIN_ERROR_NOT_FOUND, "no named slot is called '%s'%s", change->name,
                   suggestion);
}

// A bind that made a new slot may be a misspelling of a slot that is left empty. The search is
// quadratic, so among thousands of both only the first new slots are checked.
static void warn_of_misspellings(const plugin_transaction *transaction, const GPtrArray *made) {
    enum { MOST_COMPARISONS = 100000 };
    if (!made->len)
        return;
    g_autoptr(GPtrArray) empty = empty_named_slots(transaction->draft);
    const guint count = empty->len ? MIN(made->len, MOST_COMPARISONS / empty->len + 1) : 0;
    const char *const *candidates = gp_strings_vector(empty);
    for (guint i = 0; i < count; i++) {
        const gp_slot *slot = made->pdata[i];
        g_autofree char *suggestion = gp_suggest(slot->name, candidates);
        if (*suggestion && slot->refers_to)
            gp_emit(transaction->runtime, PLUGIN_EVENT_WARNING, slot->name,
                    "warning: no code declares the slot '%s'%s", slot->name, suggestion);
    }
}

// Adds the slot to `made` if there was none of that name.
static gboolean apply_bind(plugin_transaction *transaction, const gp_change *change,
                           GPtrArray *made, GError **error) {
    gp_model *draft = transaction->draft;
    gp_slot *slot = NULL;
    if (!claim(draft, change->name, PLUGIN_SLOT_NAMED, &slot, error))
        return FALSE;
    if (!slot && !change->text && change->slot_type) {
        slot = gp_model_add_slot(draft, PLUGIN_SLOT_NAMED, change->name, change->slot_type);
        transaction->differs = TRUE;
    }
    if (!slot && !change->text)
        return no_such_slot(transaction, change, error);
    // The slot is taken out during the search, since its target may be a function of the same name.
    if (slot)
        g_hash_table_steal(draft->slots, slot->name);
    const gp_slot *target = change->text ? gp_model_find(draft, change->text, error) : NULL;
    if (slot)
        g_hash_table_insert(draft->slots, slot->name, slot);
    if (change->text && (!target || !gp_can_bind(slot, target, error)))
        return FALSE;
    if (!slot) {
        slot = gp_model_add_slot(draft, PLUGIN_SLOT_NAMED, change->name, target->interface);
        g_ptr_array_add(made, slot);
    }
    transaction->differs |= g_strcmp0(slot->refers_to, target ? target->name : NULL) != 0;
    gp_slot_set(&slot->refers_to, target ? target->name : NULL);
    g_hash_table_add(transaction->bound, change->name);
    return TRUE;
}

static gboolean apply_inline(plugin_transaction *transaction, const gp_change *change,
                             GError **error) {
    gp_slot *slot = g_hash_table_lookup(transaction->draft->slots, change->name);
    if (!slot || slot->kind != PLUGIN_SLOT_NAMED)
        return no_such_slot(transaction, change, error);
    transaction->differs |= !slot->wants_inline != !change->wanted;
    slot->wants_inline = change->wanted;
    return TRUE;
}

static int by_name(const void *a, const void *b) {
    return strcmp((*(gp_slot *const *)a)->name, (*(gp_slot *const *)b)->name);
}

// Only the transaction that has the right to prepare adds numbers, so it knows which it will get.
static void number_slots(plugin_transaction *transaction) {
    const plugin_runtime *runtime = transaction->runtime;
    GP_EACH_VALUE(gp_slot, slot, transaction->draft->slots) {
        g_autofree char *key = gp_slot_key(slot);
        slot->number = GPOINTER_TO_UINT(g_hash_table_lookup(runtime->slot_numbers, key));
        if (!slot->number)
            g_ptr_array_add(transaction->fresh_slots, slot);
    }
    g_ptr_array_sort(transaction->fresh_slots, by_name);
    for (guint i = 0; i < transaction->fresh_slots->len; i++)
        ((gp_slot *)transaction->fresh_slots->pdata[i])->number = runtime->slot_names->len + i;
    gp_model_index(transaction->draft, runtime->builtin,
                   runtime->slot_names->len + transaction->fresh_slots->len);
}

gboolean gp_draft_slots(plugin_transaction *transaction, GError **error) {
    list_functions(transaction->draft);
    GP_EACH_CHANGE(change, transaction, GP_CHANGE_INSTANCE) {
        if (!apply_instance(transaction, change, error))
            return gp_blame(change, error);
    }
    if (!declare_all(transaction, error))
        return FALSE;
    g_autoptr(GPtrArray) made = g_ptr_array_new();
    GP_EACH_CHANGE(change, transaction, GP_CHANGE_BIND) {
        if (!apply_bind(transaction, change, made, error))
            return gp_blame(change, error);
    }
    warn_of_misspellings(transaction, made);
    GP_EACH_CHANGE(change, transaction, GP_CHANGE_INLINE) {
        if (!apply_inline(transaction, change, error))
            return gp_blame(change, error);
    }
    number_slots(transaction);
    GP_EACH_VALUE(gp_slot, slot, transaction->draft->slots) {
        if (!gp_draft_resolve(transaction, slot, error))
            return FALSE;
    }
    return TRUE;
}
