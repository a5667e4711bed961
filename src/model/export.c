#include "model/export.h"

#include "base/json.h"
#include "model/archive.h"
#include "model/settings.h"

#include <stdlib.h>
#include <string.h>

// Tells, in a comment, what the manifest cannot.
static void remark_on(GString *remarks, const char *subject, const char *text) {
    g_autofree char *one_line = g_strescape(subject, NULL);
    g_string_append_printf(remarks, "# %s: %s\n", one_line, text);
}

static void add_unit(const json_t *manifest, const gp_archive *archive, size_t size_limit,
                     GString *remarks) {
    json_auto_t *entry = json_object();
    json_object_set_new(entry, "name", json_string(archive->name));
    json_object_set_new(entry, "source", json_string(archive->path));
    json_object_update_new(entry,
                           gp_options_to_json(&gp_load_options, archive->options, json_string));
    size_t size = 0;
    const char *code = g_bytes_get_data(archive->contents, &size);
    const gboolean in_file =
        json_object_get(entry, "source") &&
        g_str_equal(gp_input_digest(archive->path, size_limit).text, gp_digest_of(code, size).text);
    if (!in_file && !archive->compiled &&
        json_object_set_new(entry, "code", json_stringn(size ? code : "", size)) != 0)
        remark_on(remarks, archive->name, "its live source is in no file, and is not UTF-8");
    const char *changed = gp_archive_changed_file(archive, size_limit);
    if (changed)
        remark_on(remarks, changed, "this file is no longer what the live code was compiled from");
    json_array_append(json_object_get(manifest, archive->dispatcher ? "dispatcher" : "plugins"),
                      entry);
}

static void add_slot(const json_t *manifest, const gp_model *model, const gp_slot *slot,
                     GString *remarks) {
    gboolean declared = slot->refers_to != NULL;
    GP_EACH_VALUE(const gp_unit, unit, model->units) {
        for (guint i = 0; !declared && i < unit->object->slots->len; i++)
            declared =
                g_str_equal(g_array_index(unit->object->slots, gp_declaration, i).name, slot->name);
    }
    if (slot->kind == PLUGIN_SLOT_INSTANCE)
        json_object_set_new(json_object_get(manifest, "instances"), slot->name,
                            json_pack("{ss}", "function", slot->refers_to));
    else if (declared)
        json_object_set_new(
            json_object_get(manifest, "slots"), slot->name,
            json_pack("{ss? sb}", "bind", slot->refers_to, "inline", slot->wants_inline));
    else
        remark_on(remarks, slot->name,
                  "this slot is left out: it is empty, and no code declares it");
}

static void add_values(const json_t *manifest, const gp_model *model, GString *remarks) {
    g_autoptr(GList) keys = g_list_sort(g_hash_table_get_keys(model->values), (GCompareFunc)strcmp);
    for (const GList *key = keys; key; key = key->next) {
        g_autofree char *name = gp_setting_name(key->data);
        g_autofree char *text = gp_value_text(g_hash_table_lookup(model->values, key->data));
        if (json_object_set_new(json_object_get(manifest, "variables"), name, json_string(text)))
            remark_on(remarks, name, "this value is left out: it was written as bytes");
    }
}

// YAML takes JSON, apart from some control characters that JSON leaves as they are.
static void append_as_yaml(GString *yaml, const char *json) {
    for (const char *c = json; *c; c = g_utf8_next_char(c)) {
        const gunichar u = g_utf8_get_char(c);
        if ((u >= 0x7F && u <= 0x9F) || u == 0x2028 || u == 0x2029 || u == 0xFEFF || u == 0xFFFE ||
            u == 0xFFFF)
            g_string_append_printf(yaml, "\\u%04X", u);
        else
            g_string_append_unichar(yaml, u);
    }
}

char *gp_export_manifest(const gp_model *model, size_t size_limit) {
    json_auto_t *manifest = json_pack("{si s{} s[] s[] s{} s{} s{}}", "version", 1, "interfaces",
                                      "dispatcher", "plugins", "instances", "slots", "variables");
    GString *text = g_string_new(NULL);
    g_autoptr(GPtrArray) interfaces = gp_sorted_values(model->interfaces);
    for (guint i = 0; i < interfaces->len; i++) {
        const gp_interface *interface = interfaces->pdata[i];
        json_object_set_new(
            json_object_get(manifest, "interfaces"), interface->name,
            gp_options_to_json(&gp_interface_options, interface->options, json_string));
    }
    g_autoptr(GPtrArray) units = gp_sorted_values(model->units);
    for (guint i = 0; i < units->len; i++) {
        const gp_unit *unit = units->pdata[i];
        if (unit->archive)
            add_unit(manifest, unit->archive, size_limit, text);
    }
    g_autoptr(GPtrArray) slots = gp_sorted_values(model->slots);
    for (guint i = 0; i < slots->len; i++) {
        if (((const gp_slot *)slots->pdata[i])->kind != PLUGIN_SLOT_FUNCTION)
            add_slot(manifest, model, slots->pdata[i], text);
    }
    add_values(manifest, model, text);
    char *json = json_dumps(manifest, JSON_INDENT(2));
    append_as_yaml(text, json);
    free(json);
    return g_string_free(g_string_append_c(text, '\n'), FALSE);
}
