#include "model/pointer_value.h"

#include "base/error.h"
#include "toolchain/names.h"

#include <pointers.h>
#include <string.h>

// The function that the variable's initialiser points at, if any.
static const gp_symbol *initial_function(const gp_setting *setting) {
    const GArray *pointers = setting->variable->pointers;
    const gp_symbol *target = pointers
                                  ? &setting->unit->object->cubin
                                         ->symbols[g_array_index(pointers, gp_relocation, 0).target]
                                  : NULL;
    return target && target->kind == GP_SYMBOL_FUNCTION ? target : NULL;
}

static gboolean may_hold_functions(const gp_setting *setting) {
    const gp_shape *shape = setting->shape;
    if (!setting->variable || shape->size % sizeof(guint64) || !setting->unit->object->rewritten)
        return FALSE;
    return shape->element ? strchr(shape->element, '(') != NULL
                          : !setting->variable->pointers || initial_function(setting);
}

// The arguments in a function's type or its C++ name, in a form that is the same however a compiler
// spells them: each one's words in order, without those that make no difference to a call.
static char *spell_arguments(const char *function) {
    const char *const ignored[] = {"",         "const", "volatile", "__restrict__",
                                   "restrict", "int",   "void",     NULL};
    g_autofree char *type = gp_interface_type(function);
    g_autofree char *start = gp_without_signature(type);
    g_autoptr(GString) list = g_string_new(strstr(type, start) + strlen(start));
    g_string_replace(list, "long long", "long", 0);
    g_string_replace(list, "*", " * ", 0);
    g_string_replace(list, "&", " & ", 0);
    g_auto(GStrv) arguments = g_strsplit(list->str, ",", 0);
    GString *spelt = g_string_new(NULL);
    for (char **argument = arguments; *argument; argument++) {
        g_auto(GStrv) words = g_strsplit_set(*argument, " ()", 0);
        for (char **word = words; *word; word++)
            g_string_append(spelt, g_strv_contains(ignored, *word) ? "" : *word);
        g_string_append_c(spelt, ',');
    }
    return g_string_free(spelt, FALSE);
}

static gboolean same_arguments(const char *a, const char *b) {
    g_autofree char *first = spell_arguments(a);
    g_autofree char *second = spell_arguments(b);
    return g_str_equal(first, second);
}

// A slot's function has one more argument than the pointer's type. A rewritten call has both forms.
static gboolean is_called_somewhere(const gp_model *model, const char *prototype) {
    g_autofree char *plain = g_strndup(prototype, strlen(prototype) - 1);
    GP_EACH_VALUE(const gp_unit, unit, model->units) {
        GPtrArray *calls = unit->object->cubin->indirect_calls;
        if (g_ptr_array_find_with_equal_func(calls, prototype, g_str_equal, NULL) &&
            g_ptr_array_find_with_equal_func(calls, plain, g_str_equal, NULL))
            return TRUE;
    }
    return FALSE;
}

// Code from nvcc gives no types, so this goes by all that can be known of the pointer's.
static gboolean check_type(const gp_model *model, const gp_setting *setting, const gp_slot *slot,
                           GError **error) {
    g_autofree char *type = gp_interface_type(slot->interface);
    const gp_slot *target = gp_model_slot(model, slot->target);
    const char *prototype = target ? target->export->prototype : NULL;
    const gp_symbol *initial = initial_function(setting);
    g_autofree char *known = setting->shape->element ? gp_interface_type(setting->shape->element)
                             : initial               ? gp_demangle(initial->name)
                                                     : NULL;
    gboolean fits = !g_str_has_prefix(type, "__global__");
    if (setting->shape->element) {
        g_autoptr(GString) function = g_string_new(known);
        g_string_replace(function, "(*)", "", 1);
        g_string_truncate(function, function->len - g_str_has_suffix(function->str, "*"));
        fits &= gp_equal_but_for_spaces(function->str, type);
    } else if (initial) {
        g_autofree char *extended =
            g_strconcat(initial->taken_as ? initial->taken_as : "", "l", NULL);
        fits &= (!strchr(known, '(') || same_arguments(known, type)) &&
                (!initial->taken_as || !prototype || g_str_equal(extended, prototype));
    }
    if (!fits)
        return gp_fail(error, PLUGIN_ERROR_ARGUMENT, "%s %s, so it cannot point at '%s', a %s",
                       initial && !setting->shape->element ? "starts at" : "is a",
                       known ? known : "function pointer", slot->name, type);
    return known || !prototype || is_called_somewhere(model, prototype) ||
           gp_fail(error, PLUGIN_ERROR_ARGUMENT,
                   "cannot point at '%s', since no code calls anything like a %s through a pointer",
                   slot->name, type);
}

static gp_value *parse_slots(const gp_model *model, const gp_setting *setting, const char *text,
                             GError **error) {
    const size_t count = setting->shape->size / sizeof(guint64);
    g_auto(GStrv) names = g_strsplit(text, ",", 0);
    if (g_strv_length(names) != count) {
        gp_fail(error, PLUGIN_ERROR_ARGUMENT,
                "takes the name of a function for each of %zu pointer%s", count,
                count == 1 ? "" : "s");
        return NULL;
    }
    g_autofree guint64 *pointers = g_new(guint64, count);
    g_autoptr(GString) full_names = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        const gp_slot *slot = gp_model_find(model, g_strstrip(names[i]), error);
        if (!slot)
            g_prefix_error(error, "takes a function, but ");
        if (!slot || !check_type(model, setting, slot, error))
            return NULL;
        pointers[i] = GP_POINTER(GP_SLOT_TAG, slot->number);
        g_string_append_printf(full_names, "%s%s", i ? ", " : "", slot->name);
    }
    g_autoptr(GBytes) bytes = g_bytes_new_take(g_steal_pointer(&pointers), setting->shape->size);
    gp_value *value = gp_value_from_spans(gp_spans_overlay(NULL, 0, bytes), setting->shape);
    value->text = g_strdup(full_names->str);
    return value;
}

gp_value *gp_setting_parse(const gp_model *model, const gp_setting *setting, const char *name,
                           const char *text, GError **error) {
    const gboolean functions = may_hold_functions(setting);
    gp_value *value = gp_value_from_text(text, functions ? NULL : error);
    if (!value && functions)
        value = parse_slots(model, setting, text, error);
    if (!value)
        g_prefix_error(error, "'%s' ", name);
    return value;
}
