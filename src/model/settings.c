#include "model/settings.h"

#include "base/error.h"

#include <string.h>

char *gp_variable_key(const gp_unit *unit, const gp_variable *variable) {
    return g_strconcat(unit->source->name, "/\n", variable->name, NULL);
}

const gp_variable *gp_variable_with_key(const gp_model *model, const char *key, gp_unit **unit) {
    const char *end = strstr(key, "/\n");
    g_autofree char *name = end ? g_strndup(key, (size_t)(end - key)) : NULL;
    *unit = name ? g_hash_table_lookup(model->units, name) : NULL;
    return *unit ? gp_object_variable((*unit)->object, end + strlen("/\n")) : NULL;
}

static char *parameter_key(const gp_slot *slot, const gp_field *field) {
    return g_strconcat(slot->name, "\n", field->name, NULL);
}

char *gp_setting_name(const char *key) {
    const char *name = strchr(key, '\n');
    return g_strdup_printf("%.*s%s%s", (int)(name - key), key, name[-1] == '/' ? "" : ".",
                           name + 1);
}

void gp_setting_clear(gp_setting *setting) {
    g_free(setting->key);
}

static char *instead_of_parameter(const gp_slot *slot, const char *name, const char *const *known) {
    if (gp_object_variable(slot->unit->object, name))
        return g_strdup_printf("; did you mean the variable '%s/%s'?", slot->unit->source->name,
                               name);
    g_autofree char *suggestion = gp_suggest(name, known);
    if (*suggestion || !*known)
        return g_steal_pointer(&suggestion);
    g_autofree char *list = g_strjoinv(", ", (char **)known);
    return g_strconcat("; it has ", list, NULL);
}

static gboolean find_parameter(gp_slot *slot, const char *name, gp_setting *setting,
                               GError **error) {
    if (slot->kind == PLUGIN_SLOT_NAMED)
        return gp_fail(error, PLUGIN_ERROR_NOT_FOUND,
                       "'%s' is a named slot; parameters belong to the function or instance that "
                       "it is bound to",
                       slot->name);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; slot->export->parameters && i < slot->export->parameters->fields->len; i++) {
        const gp_field *field = &g_array_index(slot->export->parameters->fields, gp_field, i);
        if (g_str_equal(field->name, name)) {
            *setting = (gp_setting){.slot = slot,
                                    .field = field,
                                    .shape = &field->shape,
                                    .key = parameter_key(slot, field)};
            return TRUE;
        }
        g_ptr_array_add(names, (char *)field->name);
    }
    g_autofree char *hint = instead_of_parameter(slot, name, gp_strings_vector(names));
    return gp_fail(error, PLUGIN_ERROR_NOT_FOUND, "'%s' has no parameter '%s'%s", slot->name, name,
                   hint);
}

static gboolean find_variable(const gp_model *model, const char *name, gp_setting *setting,
                              GError **error) {
    const char *slash = strchr(name, '/');
    g_autofree char *owner = slash ? g_strndup(name, (size_t)(slash - name)) : NULL;
    const char *wanted = slash ? slash + 1 : name;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 1; i < model->order->len; i++) {
        gp_unit *unit = model->order->pdata[i];
        if ((owner && !g_str_equal(owner, unit->source->name)) ||
            (setting->unit && setting->unit->source->dispatcher && !unit->source->dispatcher))
            continue;
        GP_EACH(const gp_variable, variable, unit->object->variables) {
            if (!variable->nameable)
                continue;
            g_ptr_array_add(names, (char *)variable->name);
            if (!g_str_equal(variable->name, wanted))
                continue;
            if (setting->unit)
                return gp_fail(error, PLUGIN_ERROR_NOT_FOUND,
                               "'%s' is ambiguous: it may be %s/%s or %s/%s", name,
                               setting->unit->source->name, name, unit->source->name, name);
            *setting = (gp_setting){.unit = unit,
                                    .variable = variable,
                                    .shape = &variable->shape,
                                    .key = gp_variable_key(unit, variable)};
        }
    }
    if (setting->unit)
        return TRUE;
    g_autofree char *suggestion = gp_suggest(wanted, gp_strings_vector(names));
    return gp_fail(error, PLUGIN_ERROR_NOT_FOUND, "no variable or parameter is called '%s'%s", name,
                   suggestion);
}

gboolean gp_setting_find(const gp_model *model, const char *name, gp_setting *setting,
                         GError **error) {
    *setting = (gp_setting){0};
    const char *dot = strrchr(name, '.');
    if (!dot || strchr(dot, '/'))
        return find_variable(model, name, setting, error);
    g_autofree char *owner = g_strndup(name, (size_t)(dot - name));
    gp_slot *slot = gp_model_find(model, owner, error);
    return slot && find_parameter(slot, dot + 1, setting, error);
}

gboolean gp_setting_is_writable(const gp_setting *setting, const char *name, GError **error) {
    return !setting->variable || !gp_shape_is_const(setting->shape) ||
           gp_fail(error, PLUGIN_ERROR_ARGUMENT,
                   "'%s' is const, so its value may be part of the code", name);
}

GArray *gp_setting_encode(const gp_setting *setting, const char *name, const gp_value *value,
                          GError **error) {
    if (!gp_setting_is_writable(setting, name, error))
        return NULL;
    GArray *spans = gp_value_encode(value, setting->shape, error);
    if (!spans)
        g_prefix_error(error, "'%s' ", name);
    return spans;
}

gboolean gp_is_kept(const gp_unit *unit, const gp_variable *variable) {
    const char *const *listed = unit->source->options->keep;
    return variable->keep || unit->source->dispatcher ||
           (listed && g_strv_contains(listed, variable->name));
}

GArray *gp_remembered(const gp_model *model, const char *key, const gp_shape *shape,
                      GPtrArray *warnings) {
    const gp_value *value = g_hash_table_lookup(model->values, key);
    if (!value)
        return NULL;
    g_autoptr(GError) misfit = NULL;
    GArray *spans = gp_value_encode(value, shape, &misfit);
    if (!spans && warnings) {
        g_autofree char *name = gp_setting_name(key);
        gp_strings_add(warnings, "warning: '%s' is back at its initial value, since it now %s",
                       name, misfit->message);
        g_hash_table_remove(model->values, key);
    }
    return spans;
}

void gp_slot_update_parameters(const gp_model *model, gp_slot *slot, GPtrArray *warnings) {
    const gp_parameters *declared = slot->export ? slot->export->parameters : NULL;
    if (!declared)
        return;
    const size_t size = g_bytes_get_size(declared->defaults);
    guint8 *values = g_memdup2(g_bytes_get_data(declared->defaults, NULL), size);
    GP_EACH(const gp_field, field, declared->fields) {
        g_autofree char *key = parameter_key(slot, field);
        g_autoptr(GArray) spans = gp_remembered(model, key, &field->shape, warnings);
        if (spans)
            gp_spans_copy_to(spans, values + field->offset);
    }
    g_bytes_unref(slot->parameters);
    slot->parameters = g_bytes_new_take(values, size);
}

void *gp_twin_variable(const gp_unit *unit, const gp_variable *variable) {
    return unit->twin && !gp_shape_is_const(&variable->shape)
               ? gp_twin_storage(unit->twin, variable)
               : NULL;
}

void gp_twin_store(const gp_unit *unit, const gp_variable *variable, const GArray *spans) {
    void *storage = gp_twin_variable(unit, variable);
    if (storage && !gp_spans_cover(spans, variable->shape.size))
        gp_twin_restore(unit->twin, variable);
    if (storage && spans)
        gp_spans_copy_to(spans, storage);
}

void gp_twin_catch_up(const gp_model *model, const gp_unit *unit) {
    GP_EACH(const gp_declaration, declared, unit->object->slots) {
        const gp_slot *slot = g_hash_table_lookup(model->slots, declared->name);
        gp_twin_number_slot(unit->twin, declared->name, slot ? slot->number : 0);
    }
    GP_EACH(const gp_variable, variable, unit->object->variables) {
        g_autofree char *key = gp_variable_key(unit, variable);
        g_autoptr(GArray) spans = gp_remembered(model, key, &variable->shape, NULL);
        if (spans && spans->len)
            gp_twin_store(unit, variable, spans);
    }
}
