#include "transaction/trial_manifest.h"

#include "base/json.h"
#include "model/settings.h"
#include "toolchain/source/generate.h"
#include <string.h>

// Checks are left out, or the trial would try itself.
static json_t *options_as_json(const gp_option_table *table, const void *options) {
    json_t *object = gp_options_to_json(table, options, json_string);
    json_object_del(object, "checks");
    return object;
}

static json_t *new_manifest(void) {
    return json_pack("{si s{} s[] s[] s{} s{}}", "version", 1, "interfaces", "dispatcher",
                     "plugins", "slots", "variables");
}

static char *finish_manifest(json_t *manifest) {
    char *text = json_dumps(manifest, JSON_COMPACT);
    json_decref(manifest);
    return text;
}

static void add_interface(const json_t *manifest, const gp_interface *interface) {
    json_object_set_new(json_object_get(manifest, "interfaces"), interface->name,
                        options_as_json(&gp_interface_options, interface->options));
}

// Adds the keys of the values that are numbers, and fit what the plugin has.
static void list_values(const gp_model *model, const char *plugin, GPtrArray *found) {
    g_autofree char *prefix = g_strconcat(plugin, "/", NULL);
    g_autoptr(GList) keys = g_hash_table_get_keys(model->values);
    for (const GList *key = keys; key; key = key->next) {
        const gp_value *value = g_hash_table_lookup(model->values, key->data);
        if (!value->numbers || !g_str_has_prefix(key->data, prefix))
            continue;
        g_autofree char *name = gp_setting_name(key->data);
        g_auto(gp_setting) setting = {0};
        g_autoptr(GArray) fits = gp_setting_find(model, name, &setting, NULL)
                                     ? gp_setting_encode(&setting, name, value, NULL)
                                     : NULL;
        if (fits)
            g_ptr_array_add(found, key->data);
    }
}

static void add_values(const json_t *manifest, const gp_model *model, const char *plugin) {
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    list_values(model, plugin, keys);
    for (guint i = 0; i < keys->len; i++) {
        g_autofree char *name = gp_setting_name(keys->pdata[i]);
        g_autofree char *text =
            gp_value_format(g_hash_table_lookup(model->values, keys->pdata[i]), NULL);
        json_object_set_new(json_object_get(manifest, "variables"), name, json_string(text));
    }
}

// Source that is not UTF-8 cannot be JSON, and is read from its file instead.
static json_t *add_unit(const json_t *manifest, const gp_model *model, const gp_unit *unit) {
    const gp_source *source = unit->source;
    json_t *entry = options_as_json(&gp_load_options, source->options);
    json_object_set_new(entry, "name", json_string(source->name));
    json_object_set_new(entry, "source", json_string(source->path));
    json_object_set_new(entry, "code", json_string(source->text));
    json_array_append_new(json_object_get(manifest, source->dispatcher ? "dispatcher" : "plugins"),
                          entry);
    for (guint i = 0; i < source->interfaces->len; i++)
        add_interface(manifest, source->interfaces->pdata[i]);
    add_values(manifest, model, source->name);
    return entry;
}

static gboolean needs_dispatcher(const gp_model *model, const gp_unit *unit) {
    for (guint part = 1; part < model->order->len; part++) {
        const gp_unit *other = model->order->pdata[part];
        for (guint i = 0; other->source->dispatcher && i < unit->object->cubin->count; i++) {
            const gp_symbol *used = &unit->object->cubin->symbols[i];
            for (guint j = 0; !used->defined && *used->name && j < other->object->cubin->count;
                 j++) {
                const gp_symbol *offered = &other->object->cubin->symbols[j];
                if (offered->defined && g_str_equal(offered->name, used->name))
                    return TRUE;
            }
        }
    }
    return FALSE;
}

// The units that a trial of `unit` loads, in the model's order. `slots` gets their bindings.
static GPtrArray *units_for(const gp_model *model, const gp_unit *unit, json_t *slots) {
    g_autoptr(GPtrArray) units = g_ptr_array_new();
    g_ptr_array_add(units, (gp_unit *)unit);
    gboolean dispatcher = FALSE;
    for (guint i = 0; i < units->len; i++) {
        const gp_unit *each = units->pdata[i];
        dispatcher |= each->source->dispatcher || needs_dispatcher(model, each);
        GP_EACH(const gp_declaration, declared, each->object->slots) {
            const gp_slot *slot = g_hash_table_lookup(model->slots, declared->name);
            const gp_slot *target = gp_model_slot(model, slot->target);
            if (!target || target->kind != PLUGIN_SLOT_FUNCTION)
                continue;
            json_object_set_new(slots, slot->name, json_string(target->name));
            if (!g_ptr_array_find(units, target->unit, NULL))
                g_ptr_array_add(units, target->unit);
        }
    }
    GPtrArray *loaded = g_ptr_array_new();
    for (guint i = 1; i < model->order->len; i++) {
        gp_unit *each = model->order->pdata[i];
        if (!each->source->ours &&
            (each->source->dispatcher ? dispatcher : g_ptr_array_find(units, each, NULL)))
            g_ptr_array_add(loaded, each);
    }
    return loaded;
}

GPtrArray *gp_trial_values(const gp_model *model, const gp_unit *unit) {
    json_auto_t *slots = json_object();
    g_autoptr(GPtrArray) units = units_for(model, unit, slots);
    GPtrArray *keys = g_ptr_array_new();
    for (guint i = 0; i < units->len; i++)
        list_values(model, ((const gp_unit *)units->pdata[i])->source->name, keys);
    gp_strings_sort(keys);
    return keys;
}

char *gp_trial_subject(const gp_model *model, const gp_unit *unit, gboolean own_tests,
                       GPtrArray *programs) {
    json_t *manifest = new_manifest();
    g_autoptr(GPtrArray) units = units_for(model, unit, json_object_get(manifest, "slots"));
    for (guint i = 0; i < units->len; i++) {
        const gp_unit *each = units->pdata[i];
        if (each->source->program) {
            if (!g_strv_contains(gp_strings_vector(programs), each->source->path))
                gp_strings_add(programs, "%s", each->source->path);
            add_values(manifest, model, each->source->name);
            continue;
        }
        json_t *entry = add_unit(manifest, model, each);
        if (each != unit || !own_tests)
            continue;
        // Listing functions takes away the default export, so that is listed too.
        if (!json_object_get(entry, "functions"))
            json_object_set_new(entry, "functions", json_object());
        json_t *functions = json_object_get(entry, "functions");
        if (!json_object_size(functions) && gp_get_number(unit->object->entry, "by_default")) {
            g_autofree char *by_default = gp_default_function(unit->source);
            json_object_set_new(functions, by_default, json_null());
        }
        for (const plugin_check *check = unit->source->options->checks; gp_is_check(check);
             check++) {
            if (check->self_test)
                json_object_set_new(functions, check->self_test, json_string("bool()"));
        }
    }
    return finish_manifest(manifest);
}

char *gp_trial_checker(const char *call, const gp_interface *interface) {
    json_t *manifest = new_manifest();
    g_autofree char *code =
        g_strdup_printf("%s%s__device__ double " GP_CHECKER "(double gpuplug_slot) {\n"
                        "    const auto gpuplug_result = %s;\n"
                        "    double gpuplug_bytes = 0;\n"
                        "    memcpy(&gpuplug_bytes, &gpuplug_result, sizeof gpuplug_result);\n"
                        "    return gpuplug_bytes;\n}\n",
                        strstr(call, "__half") ? "#include <cuda_fp16.h>\n" : "",
                        strstr(call, "__nv_bfloat16") ? "#include <cuda_bf16.h>\n" : "", call);
    if (interface)
        add_interface(manifest, interface);
    json_array_append_new(json_object_get(manifest, "plugins"),
                          json_pack("{ss ss ss* s{ss}}", "name", GP_CHECKER, "code", code,
                                    "interface", interface ? interface->name : NULL, "functions",
                                    GP_CHECKER, "double(double)"));
    return finish_manifest(manifest);
}
