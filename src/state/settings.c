#include "state/settings.h"

#include "model/settings.h"
#include "state/keys.h"

// A longer list that the program has set as numbers is its data, and would slow every change.
enum { MOST_NUMBERS = 4096 };

char *gp_key_of_value(const char *model_key) {
    g_autofree char *name = gp_setting_name(model_key);
    return gp_key(GP_KEY_VALUE, name);
}

char *gp_key_of_change(const gp_model *model, const gp_change *change) {
    g_auto(gp_setting) setting = {0};
    switch (change->kind) {
    case GP_CHANGE_INTERFACE:
        return gp_key(GP_KEY_INTERFACE, change->name);
    case GP_CHANGE_INSTANCE:
        return gp_key(GP_KEY_INSTANCE, change->name);
    case GP_CHANGE_BIND:
    case GP_CHANGE_INLINE:
        return gp_key(GP_KEY_SLOT, change->name);
    case GP_CHANGE_SET:
        return gp_setting_find(model, change->name, &setting, NULL)
                   ? gp_key_of_value(setting.key)
                   : gp_key(GP_KEY_VALUE, change->name);
    default:
        return NULL;
    }
}

json_t *gp_request_of(const gp_change *change) {
    return json_pack("[o? o*]", gp_json_encode(change->text),
                     gp_pairs_to_json(change->parameters, gp_json_encode));
}

static void carry_over(json_t *entry, const json_t *old, const char *member) {
    json_object_set(entry, member, json_object_get(old, member));
}

// Takes `entry`, which has what the model says, and adds who changed it, when, and from what.
static void write_setting(const gp_settings_diff *diff, const char *key, json_t *entry) {
    json_auto_t *owned = entry;
    const json_t *old = json_object_get(diff->entries, key);
    json_t *was = json_object_get(old, "to");
    const gp_change *author = g_hash_table_lookup(diff->authors, key);
    if (author || json_is_string(json_object_get(entry, "to")))
        g_hash_table_remove(diff->waiting, key);
    if (g_hash_table_contains(diff->waiting, key))
        return;
    const gboolean same = json_equal(was ? was : json_null(), json_object_get(entry, "to"));
    if (author && author->restoring)
        author = NULL;
    carry_over(entry, old, "program");
    if (same) {
        carry_over(entry, old, "time");
        carry_over(entry, old, "before");
        carry_over(entry, old, "origin");
    } else {
        json_object_set(entry, "before", was);
        if (author)
            json_object_set_new(entry, "time", json_integer(diff->time));
    }
    if (author || !same)
        json_object_set_new(entry, "origin",
                            gp_json_encode(author ? gp_change_from(author) : GP_FROM_PROGRAM));
    if (author && !author->from)
        json_object_set_new(entry, "program",
                            g_str_has_prefix(key, GP_KEY_VALUE)
                                ? json_pack("[O]", json_object_get(entry, "to"))
                                : gp_request_of(author));
    g_autofree char *held = g_strconcat(GP_KEY_HELD, key, NULL);
    // The program's own calls do not end a hold, since it may make them at every start.
    const gboolean ends_hold = author && (author->from || author->releases);
    if (ends_hold)
        json_object_set_new(diff->delta, held, json_null());
    // An entry that sets nothing is kept only for what else it tells.
    const gboolean needed = json_is_string(json_object_get(entry, "to")) ||
                            json_object_get(entry, "interface") ||
                            (!ends_hold && json_object_get(diff->entries, held)) ||
                            (json_object_get(entry, "program") && !gp_is_from_program(entry));
    json_object_set(diff->delta, key, needed ? entry : json_null());
}

static void write_slots(const gp_settings_diff *diff, GHashTable *seen) {
    GP_EACH_VALUE(const gp_slot, slot, diff->model->slots) {
        if (slot->kind == PLUGIN_SLOT_FUNCTION)
            continue;
        const gboolean named = slot->kind == PLUGIN_SLOT_NAMED;
        char *key = gp_key(named ? GP_KEY_SLOT : GP_KEY_INSTANCE, slot->name);
        json_t *entry = json_pack("{so?}", "to", gp_json_encode(slot->refers_to));
        if (named) {
            json_object_set_new(entry, "interface", gp_json_encode(slot->interface));
            json_object_set_new(entry, "inline", json_boolean(slot->wants_inline));
        }
        write_setting(diff, key, entry);
        g_hash_table_add(seen, key);
    }
}

static void write_values(const gp_settings_diff *diff, GHashTable *seen) {
    GHashTableIter values;
    void *model_key = NULL;
    gp_value *value = NULL;
    for (g_hash_table_iter_init(&values, diff->model->values);
         g_hash_table_iter_next(&values, &model_key, (void **)&value);) {
        if (!value->text && (!value->numbers || value->numbers->len > MOST_NUMBERS))
            continue;
        char *key = gp_key_of_value(model_key);
        if (g_hash_table_lookup(diff->known, key) != value) {
            g_autofree char *text = gp_value_text(value);
            write_setting(diff, key, json_pack("{so}", "to", gp_json_encode(text)));
            g_hash_table_insert(diff->known, g_strdup(key), gp_value_ref(value));
        }
        g_hash_table_add(seen, key);
    }
}

void gp_write_settings(const gp_settings_diff *diff) {
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GP_EACH_VALUE(const gp_interface, interface, diff->model->interfaces) {
        char *key = gp_key(GP_KEY_INTERFACE, interface->name);
        json_object_set_new(
            diff->delta, key,
            gp_options_to_json(&gp_interface_options, interface->options, gp_json_encode));
        g_hash_table_remove(diff->waiting, key);
        g_hash_table_add(seen, key);
    }
    write_slots(diff, seen);
    write_values(diff, seen);
    for (void *i = json_object_iter(diff->entries); i;
         i = json_object_iter_next(diff->entries, i)) {
        const char *key = json_object_iter_key(i);
        if ((!gp_is_setting_key(key) && !g_str_has_prefix(key, GP_KEY_INTERFACE)) ||
            g_hash_table_contains(seen, key))
            continue;
        g_hash_table_remove(diff->known, key);
        write_setting(diff, key, json_pack("{sn}", "to"));
    }
}

// Returns whether any with that prefix stays.
static gboolean drop_stale_holds(const gp_settings_diff *diff, const char *prefix) {
    gboolean stays = FALSE;
    const char *key = NULL;
    json_t *entry = NULL;
    json_object_foreach(diff->entries, key, entry) {
        if (!g_str_has_prefix(key, prefix) || json_object_get(diff->delta, key))
            continue;
        g_autofree char *value = gp_key_name(key, GP_KEY_HELD GP_KEY_VALUE);
        g_autofree char *to = gp_json_decode_at(entry, "to");
        g_auto(gp_setting) setting = {0};
        if (value ? !gp_setting_find(diff->model, value, &setting, NULL)
                  : to && !gp_model_find(diff->model, to, NULL))
            json_object_set_new(diff->delta, key, json_null());
        else
            stays = TRUE;
    }
    return stays;
}

gboolean gp_drop_stale_holds(const gp_settings_diff *diff) {
    if (drop_stale_holds(diff, GP_KEY_HELD GP_KEY_INSTANCE))
        return TRUE;
    drop_stale_holds(diff, GP_KEY_HELD);
    return FALSE;
}

static gp_change *add_change(GPtrArray *changes, gp_change_kind kind, const char *key,
                             const char *text) {
    g_autofree char *name = gp_text_decode(strchr(key, '/') + 1);
    gp_change *change = gp_change_new(kind, name, text);
    g_ptr_array_add(changes, change);
    return change;
}

void gp_read_setting(const char *key, const json_t *entry, GPtrArray *changes) {
    g_autofree char *to = gp_json_decode_at(entry, "to");
    if (g_str_has_prefix(key, GP_KEY_INTERFACE)) {
        add_change(changes, GP_CHANGE_INTERFACE, key, NULL)->interface =
            gp_options_from_json(&gp_interface_options, entry, NULL);
    } else if (g_str_has_prefix(key, GP_KEY_SLOT)) {
        add_change(changes, GP_CHANGE_BIND, key, to)->slot_type =
            gp_json_decode_at(entry, "interface");
        if (json_is_true(json_object_get(entry, "inline")))
            add_change(changes, GP_CHANGE_INLINE, key, NULL)->wanted = TRUE;
    } else if (to && gp_is_setting_key(key)) {
        add_change(changes,
                   g_str_has_prefix(key, GP_KEY_VALUE) ? GP_CHANGE_SET : GP_CHANGE_INSTANCE, key,
                   to);
    }
}
