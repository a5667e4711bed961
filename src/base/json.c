#include "base/json.h"

#include <string.h>

enum { FIRST_ESCAPE = 0x10FF00 };

char *gp_text_encode(const char *text) {
    if (!text || (!strchr(text, '\xF4') && g_utf8_validate(text, -1, NULL)))
        return g_strdup(text);
    GString *encoded = g_string_new(NULL);
    while (*text) {
        const gunichar character = g_utf8_get_char_validated(text, -1);
        const gboolean plain = character < FIRST_ESCAPE;
        g_string_append_unichar(encoded,
                                plain ? character : FIRST_ESCAPE + (gunichar)(guchar)*text);
        text = plain ? g_utf8_next_char(text) : text + 1;
    }
    return g_string_free(encoded, FALSE);
}

char *gp_text_decode(const char *encoded) {
    if (!encoded || !strchr(encoded, '\xF4'))
        return g_strdup(encoded);
    GString *text = g_string_new(NULL);
    for (; *encoded; encoded = g_utf8_next_char(encoded)) {
        const gunichar character = g_utf8_get_char(encoded);
        if (character < FIRST_ESCAPE)
            g_string_append_unichar(text, character);
        else
            g_string_append_c(text, (char)(character - FIRST_ESCAPE));
    }
    return g_string_free(text, FALSE);
}

json_t *gp_json_encode(const char *text) {
    g_autofree char *encoded = gp_text_encode(text);
    return json_string(encoded);
}

char *gp_json_decode_at(const json_t *object, const char *key) {
    return gp_text_decode(json_string_value(json_object_get(object, key)));
}

gint64 gp_json_integer_at(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

json_t *gp_pairs_to_json(const plugin_pair *pairs, gp_string_maker string) {
    json_t *object = pairs && pairs->name ? json_object() : NULL;
    for (; object && pairs->name; pairs++) {
        json_auto_t *name = string(pairs->name);
        json_object_set_new(object, json_string_value(name),
                            pairs->value ? string(pairs->value) : json_null());
    }
    return object;
}

plugin_pair *gp_pairs_from_json(json_t *object) {
    if (!json_is_object(object))
        return NULL;
    plugin_pair *pairs = g_new0(plugin_pair, json_object_size(object) + 1);
    plugin_pair *next = pairs;
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(object, name, value) {
        *next++ = (plugin_pair){gp_text_decode(name), gp_text_decode(json_string_value(value))};
    }
    return pairs;
}

static json_t *write_fields(const gp_option *options, const void *owner, gp_string_maker string);

static json_t *write_field(const gp_option *option, const void *field, gp_string_maker string) {
    if (option->type == GP_OPTION_FLAG)
        return *(const bool *)field ? json_true() : NULL;
    if (option->type == GP_OPTION_NUMBER)
        return *(const unsigned *)field ? json_integer(*(const unsigned *)field) : NULL;
    const void *pointer = *(const void *const *)field;
    if (!pointer || option->type == GP_OPTION_TEXT || option->type == GP_OPTION_PATH)
        return string(pointer);
    if (option->type == GP_OPTION_PAIRS)
        return gp_pairs_to_json(pointer, string);
    json_auto_t *list = json_array();
    if (option->type == GP_OPTION_CHECKS) {
        for (const plugin_check *check = pointer; gp_is_check(check); check++)
            json_array_append_new(list, write_fields(gp_check_options, check, string));
    } else {
        for (const char *const *text = pointer; *text; text++)
            json_array_append_new(list, string(*text));
    }
    return json_array_size(list) ? json_incref(list) : NULL;
}

static json_t *write_fields(const gp_option *options, const void *owner, gp_string_maker string) {
    json_t *object = json_object();
    for (const gp_option *option = options; option->key; option++) {
        json_object_set_new(object, option->key,
                            write_field(option, (const char *)owner + option->offset, string));
    }
    return object;
}

json_t *gp_options_to_json(const gp_option_table *table, const void *options,
                           gp_string_maker string) {
    return write_fields(table->options, options, string);
}

static void read_fields(const gp_option *options, const json_t *object, void *owner);

static plugin_check *read_checks(const json_t *list) {
    plugin_check *checks = g_new0(plugin_check, json_array_size(list) + 1);
    plugin_check *next = checks;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *check = json_array_get(list, i);
        if (json_is_string(json_object_get(check, "expect")) ||
            json_is_string(json_object_get(check, "self_test")))
            read_fields(gp_check_options, check, next++);
    }
    return checks;
}

static char **read_texts(const json_t *list) {
    char **texts = g_new0(char *, json_array_size(list) + 1);
    for (size_t i = 0; json_is_string(json_array_get(list, i)); i++)
        texts[i] = gp_text_decode(json_string_value(json_array_get(list, i)));
    return texts;
}

static void read_fields(const gp_option *options, const json_t *object, void *owner) {
    for (const gp_option *option = options; option->key; option++) {
        json_t *value = json_object_get(object, option->key);
        void *field = (char *)owner + option->offset;
        if (!value)
            continue;
        if (option->type == GP_OPTION_FLAG)
            *(bool *)field = json_is_true(value);
        else if (option->type == GP_OPTION_NUMBER)
            *(unsigned *)field = (unsigned)json_integer_value(value);
        else if (option->type == GP_OPTION_PAIRS)
            *(plugin_pair **)field = gp_pairs_from_json(value);
        else if (option->type == GP_OPTION_CHECKS)
            *(plugin_check **)field = read_checks(value);
        else if (option->type == GP_OPTION_TEXTS || option->type == GP_OPTION_PATHS)
            *(char ***)field = read_texts(value);
        else
            *(char **)field = gp_text_decode(json_string_value(value));
    }
}

void *gp_options_from_json(const gp_option_table *table, const json_t *object, GError **error) {
    size_t *unchecked = g_malloc0(table->size);
    *unchecked = table->size;
    read_fields(table->options, object, unchecked);
    void *options = gp_options_copy(table, unchecked, NULL, error);
    gp_options_free(table, unchecked);
    return options;
}
