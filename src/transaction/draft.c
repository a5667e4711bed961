#include "transaction/draft.h"

#include <string.h>

void gp_draft_assign(plugin_transaction *transaction, const gp_change *author, char *key,
                     gp_value *value, gboolean by_prefix) {
    gp_assignment assignment = {
        .value = value ? gp_value_ref(value) : NULL, .by_prefix = by_prefix, .author = author};
    assignment.key = key;
    g_array_append_val(transaction->assignments, assignment);
}

gboolean gp_is_undoing(const gp_change *change) {
    return change->watch && !change->text && !change->wanted;
}

GHashTable *gp_draft_forgotten(const plugin_transaction *transaction) {
    GHashTable *prefixes = g_hash_table_new(g_str_hash, g_str_equal);
    GP_EACH(const gp_assignment, assignment, transaction->assignments) {
        if (assignment->by_prefix)
            g_hash_table_add(prefixes, assignment->key);
    }
    return prefixes;
}

static gboolean is_forgotten(void *key, G_GNUC_UNUSED void *value, void *prefixes) {
    g_autofree char *prefix = g_strndup(key, strcspn(key, "/\n") + 1);
    return g_hash_table_contains(prefixes, prefix);
}

static void share_value(void *key, void *value, void *table) {
    g_hash_table_insert(table, g_strdup(key), gp_value_ref(value));
}

const char *gp_slot_kind_name(const gp_slot *slot) {
    return slot->kind == PLUGIN_SLOT_NAMED ? "named slot" : "instance";
}

gboolean gp_draft_resolve(const plugin_transaction *transaction, gp_slot *slot, GError **error) {
    const gp_slot *other =
        slot->refers_to ? g_hash_table_lookup(transaction->draft->slots, slot->refers_to) : NULL;
    if (slot->refers_to &&
        (!other || other->type != slot->type || other->kind == PLUGIN_SLOT_NAMED)) {
        g_autofree char *plugin = g_strndup(slot->refers_to, strcspn(slot->refers_to, "/"));
        gp_fail(error, PLUGIN_ERROR_CONFLICT, "'%s' cannot %s while the %s '%s' %s; %s first",
                slot->refers_to, other ? "have another interface" : "go", gp_slot_kind_name(slot),
                slot->name, slot->kind == PLUGIN_SLOT_NAMED ? "is bound to it" : "calls it",
                slot->kind == PLUGIN_SLOT_NAMED ? "bind that to something else" : "remove that");
        return gp_blame(gp_author_of(transaction, plugin), error);
    }
    slot->target = slot->kind != PLUGIN_SLOT_NAMED ? slot->number : other ? other->number : 0;
    if (slot->kind == PLUGIN_SLOT_INSTANCE && other) {
        slot->unit = other->unit;
        slot->export = other->export;
    }
    return TRUE;
}

gboolean gp_draft_catch_up(plugin_transaction *transaction, GError **error) {
    const gp_model *live = transaction->runtime->model;
    const gp_model *draft = transaction->draft;
    g_hash_table_remove_all(draft->values);
    g_hash_table_foreach(live->values, share_value, draft->values);
    // A transaction unloads, and replaces instances, before it assigns any value.
    g_autoptr(GHashTable) forgotten = gp_draft_forgotten(transaction);
    if (g_hash_table_size(forgotten))
        g_hash_table_foreach_remove(draft->values, is_forgotten, forgotten);
    GP_EACH(const gp_assignment, assignment, transaction->assignments) {
        if (assignment->value)
            share_value(assignment->key, assignment->value, draft->values);
        else
            g_hash_table_remove(draft->values, assignment->key);
    }
    GP_EACH_VALUE(gp_slot, slot, draft->slots) {
        const gp_slot *now =
            slot->kind == PLUGIN_SLOT_NAMED ? gp_model_slot(live, slot->number) : NULL;
        if (!now || g_hash_table_contains(transaction->bound, slot->name))
            continue;
        gp_slot_set(&slot->refers_to, now->refers_to);
        if (!gp_draft_resolve(transaction, slot, error))
            return FALSE;
    }
    return TRUE;
}
