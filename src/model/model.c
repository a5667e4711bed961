#include "model/model.h"

#include "base/error.h"
#include "model/history.h"
#include "model/layouts.h"
#include "toolchain/names.h"

#include <gpuplug/detail/abi.h>
#include <string.h>

void gp_slot_set(char **field, const char *text) {
    char *before = *field;
    *field = text ? g_ref_string_new(text) : NULL;
    if (before)
        g_ref_string_release(before);
}

static void free_slot(void *data) {
    gp_slot *slot = data;
    gp_slot_set(&slot->name, NULL);
    gp_slot_set(&slot->interface, NULL);
    gp_slot_set(&slot->refers_to, NULL);
    gp_slot_set(&slot->reason, NULL);
    g_bytes_unref(slot->parameters);
    g_free(slot);
}

static GHashTable *new_table(GDestroyNotify free_key, GDestroyNotify free_value) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, free_key, free_value);
}

static guint hash_but_for_spaces(const void *name) {
    guint64 hash = GPUPLUG_HASH_START;
    for (const char *c = name; *c; c++) {
        if (*c != ' ' && *c != '\t')
            hash = GPUPLUG_HASH_STEP(hash, *c);
    }
    return (guint)hash;
}

static gboolean equal_but_for_spaces(const void *a, const void *b) {
    return gp_equal_but_for_spaces(a, b);
}

static char *short_name(const gp_slot *function) {
    return strchr(function->name, '/') + 1;
}

static void index_function(const gp_model *model, char *name, gp_slot *slot) {
    if (!g_hash_table_insert(model->functions, name, slot))
        g_hash_table_insert(model->functions, name, NULL);
}

static void put_slot(const gp_model *model, gp_slot *slot) {
    g_hash_table_replace(model->slots, slot->name, slot);
    if (slot->kind != PLUGIN_SLOT_FUNCTION)
        return;
    index_function(model, slot->name, slot);
    if (!strchr(short_name(slot), '/')) // or it would pass for a full name
        index_function(model, short_name(slot), slot);
}

static gboolean is_function(G_GNUC_UNUSED void *name, void *slot, G_GNUC_UNUSED void *data) {
    return ((const gp_slot *)slot)->kind == PLUGIN_SLOT_FUNCTION;
}

void gp_model_remove_functions(gp_model *model) {
    g_hash_table_remove_all(model->functions);
    g_hash_table_foreach_remove(model->slots, is_function, NULL);
}

gp_model *gp_model_new(void) {
    gp_model *model = g_new0(gp_model, 1);
    model->interfaces = new_table(g_free, (GDestroyNotify)gp_interface_unref);
    model->units = new_table(g_free, (GDestroyNotify)gp_unit_unref);
    model->previous = new_table(g_free, (GDestroyNotify)gp_unit_unref);
    model->histories = new_table(g_free, (GDestroyNotify)gp_history_unref);
    model->slots = new_table(NULL, free_slot);
    model->functions = g_hash_table_new(hash_but_for_spaces, equal_but_for_spaces);
    model->values = new_table(g_free, (GDestroyNotify)gp_value_unref);
    model->layouts = new_table(g_free, (GDestroyNotify)gp_known_layout_unref);
    model->order = g_ptr_array_new();
    model->parts = g_hash_table_new(NULL, NULL);
    model->numbered = g_ptr_array_new();
    return model;
}

static void share_entry(void *key, void *value, void *table) {
    g_hash_table_insert(table, g_strdup(key), g_atomic_rc_box_acquire(value));
}

gp_model *gp_model_copy(const gp_model *model) {
    gp_model *copy = gp_model_new();
    g_hash_table_foreach(model->interfaces, share_entry, copy->interfaces);
    g_hash_table_foreach(model->units, share_entry, copy->units);
    g_hash_table_foreach(model->previous, share_entry, copy->previous);
    g_hash_table_foreach(model->histories, share_entry, copy->histories);
    g_hash_table_foreach(model->values, share_entry, copy->values);
    g_hash_table_foreach(model->layouts, share_entry, copy->layouts);
    copy->dispatcher_called = model->dispatcher_called;
    GP_EACH_VALUE(const gp_slot, slot, model->slots) {
        gp_slot *same = g_memdup2(slot, sizeof *slot);
        g_ref_string_acquire(same->name);
        g_ref_string_acquire(same->interface);
        if (same->refers_to)
            g_ref_string_acquire(same->refers_to);
        same->parameters = NULL;
        same->reason = NULL;
        same->pinned = FALSE;
        put_slot(copy, same);
    }
    return copy;
}

void gp_model_free(gp_model *model) {
    g_hash_table_unref(model->interfaces);
    g_hash_table_unref(model->functions);
    g_hash_table_unref(model->slots);
    g_hash_table_unref(model->units);
    g_hash_table_unref(model->previous);
    g_hash_table_unref(model->histories);
    g_hash_table_unref(model->values);
    g_hash_table_unref(model->layouts);
    g_ptr_array_unref(model->order);
    g_hash_table_unref(model->parts);
    g_ptr_array_unref(model->numbered);
    g_free(model);
}

void gp_model_index(gp_model *model, gp_unit *builtin, guint count) {
    g_autoptr(GPtrArray) units = gp_sorted_values(model->units);
    g_ptr_array_add(model->order, builtin);
    for (int plugins = 0; plugins < 2; plugins++) {
        for (guint i = 0; i < units->len; i++) {
            gp_unit *unit = units->pdata[i];
            if (plugins ? !unit->source->dispatcher : unit->source->dispatcher) {
                g_hash_table_insert(model->parts, unit, GUINT_TO_POINTER(model->order->len));
                g_ptr_array_add(model->order, unit);
            }
        }
    }
    g_ptr_array_set_size(model->numbered, (int)count);
    GP_EACH_VALUE(gp_slot, slot, model->slots)
        model->numbered->pdata[slot->number] = slot;
}

gp_slot *gp_model_add_slot(gp_model *model, plugin_slot_kind kind, const char *name,
                           const char *interface) {
    gp_slot *slot = g_new0(gp_slot, 1);
    gp_slot_set(&slot->name, name);
    gp_slot_set(&slot->interface, interface);
    slot->type = gp_interface_hash(interface);
    slot->kind = kind;
    put_slot(model, slot);
    return slot;
}

char *gp_slot_key(const gp_slot *slot) {
    return g_strdup_printf("%s\n%" G_GINT64_MODIFIER "x", slot->name, slot->type);
}

gboolean gp_can_bind(const gp_slot *slot, const gp_slot *target, GError **error) {
    if (target->kind == PLUGIN_SLOT_NAMED)
        return gp_fail(error, PLUGIN_ERROR_ARGUMENT,
                       "'%s' is a named slot; bind to a function or an instance", target->name);
    if (!slot || slot->type == target->type)
        return TRUE;
    g_autofree char *wanted = gp_interface_type(slot->interface);
    g_autofree char *found = gp_interface_type(target->interface);
    return gp_fail(error, PLUGIN_ERROR_ARGUMENT,
                   "cannot bind '%s' to '%s': the slot's interface is %s, not %s", slot->name,
                   target->name, wanted, found);
}

gp_slot *gp_model_slot(const gp_model *model, plugin_slot number) {
    return number < model->numbered->len ? model->numbered->pdata[number] : NULL;
}

guint gp_model_part(const gp_model *model, const gp_unit *unit) {
    return GPOINTER_TO_UINT(g_hash_table_lookup(model->parts, unit));
}

gboolean gp_no_such_plugin(const gp_model *model, const char *name, GError **error) {
    const gp_unit *unit = g_hash_table_lookup(model->units, name);
    if (unit && unit->source->program)
        return gp_fail(error, PLUGIN_ERROR_NOT_FOUND,
                       "'%s' is the program's own code, which has no versions", name);
    g_autofree const char **names =
        (const char **)g_hash_table_get_keys_as_array(model->histories, NULL);
    g_autofree char *suggestion = gp_suggest(name, names);
    return gp_fail(error, PLUGIN_ERROR_NOT_FOUND, "no plugin is called '%s'%s", name, suggestion);
}

static void explain_absence(const gp_model *model, const char *name, GError **error) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    GP_EACH_VALUE(const gp_slot, slot, model->slots) {
        g_ptr_array_add(names, slot->name);
        if (slot->kind == PLUGIN_SLOT_FUNCTION)
            g_ptr_array_add(names, short_name(slot));
    }
    const gp_unit *plugin = g_hash_table_lookup(model->units, name);
    g_autofree char *hint =
        plugin && plugin->object->exports->len
            ? g_strdup_printf("; did you mean '%s/%s'?", name,
                              g_array_index(plugin->object->exports, gp_export, 0).name)
            : gp_suggest(name, gp_strings_vector(names));
    gp_fail(error, PLUGIN_ERROR_NOT_FOUND, "no function or slot is called '%s'%s", name, hint);
}

static void explain_ambiguity(const gp_model *model, const char *name, GError **error) {
    enum { MOST_LISTED = 8 };
    g_autoptr(GHashTable) matches = g_hash_table_new(g_str_hash, g_str_equal);
    GP_EACH_VALUE(const gp_slot, slot, model->slots) {
        if (slot->kind == PLUGIN_SLOT_FUNCTION &&
            gp_equal_but_for_spaces(strchr(name, '/') ? slot->name : short_name(slot), name))
            g_hash_table_add(matches, slot->name);
    }
    g_autoptr(GPtrArray) sorted = gp_sorted_values(matches);
    g_ptr_array_set_size(sorted, (int)MIN(sorted->len, MOST_LISTED));
    g_autofree char *list = g_strjoinv(", ", (char **)gp_strings_vector(sorted));
    gp_fail(error, PLUGIN_ERROR_NOT_FOUND, "'%s' is ambiguous, since %u plugins export it: %s",
            name, g_hash_table_size(matches), list);
}

gp_slot *gp_model_find(const gp_model *model, const char *name, GError **error) {
    gp_slot *found = g_hash_table_lookup(model->slots, name);
    if (!found)
        found = g_hash_table_lookup(model->functions, name);
    if (found || !error)
        return found;
    if (g_hash_table_contains(model->functions, name))
        explain_ambiguity(model, name, error);
    else
        explain_absence(model, name, error);
    return NULL;
}

gp_digest gp_model_hash(const gp_model *model) {
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    for (guint i = 1; i < model->order->len; i++) {
        const gp_unit *unit = model->order->pdata[i];
        if (!unit->source->ours)
            gp_checksum_add(checksum, unit->hash.text);
    }
    for (guint number = 0; number < model->numbered->len; number++) {
        const gp_slot *slot = model->numbered->pdata[number];
        if (!slot)
            continue;
        g_checksum_update(checksum, (const guchar *)&number, sizeof number);
        gp_checksum_add(checksum, slot->name);
        gp_checksum_add(checksum, slot->refers_to);
        gp_checksum_add(checksum, slot->wants_inline ? "inline" : NULL);
    }
    g_autoptr(GList) keys = g_list_sort(g_hash_table_get_keys(model->values), (GCompareFunc)strcmp);
    for (const GList *key = keys; key; key = key->next) {
        const gp_value *value = g_hash_table_lookup(model->values, key->data);
        gp_checksum_add(checksum, key->data);
        gp_checksum_add(checksum, gp_value_hash(value).text);
    }
    return gp_checksum_finish(checksum);
}
