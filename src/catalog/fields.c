#include "catalog/fields.h"

#include "base/containers.h"
#include "base/error.h"

#include <string.h>

static void *allocate(GPtrArray *scratch, size_t count, size_t size) {
    void *memory = g_malloc0_n(count, size);
    g_ptr_array_add(scratch, memory);
    return memory;
}

gboolean gp_fields_known(const gp_node *node, const gp_option *options, const char *const *others,
                         GError **error) {
    if (node->kind != GP_NODE_MAP)
        return gp_node_refuse(node, "a map", error);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (; others && *others; others++)
        g_ptr_array_add(names, (char *)*others);
    for (; options && options->key; options++)
        g_ptr_array_add(names, (char *)options->key);
    const char *const *known = gp_strings_vector(names);
    for (guint i = 0; i < node->keys->len; i++) {
        const gp_node *key = node->keys->pdata[i];
        if (g_strv_contains(known, key->text))
            continue;
        g_autofree char *hint = gp_suggest(key->text, known);
        g_autofree char *all = g_strjoinv(", ", (char **)known);
        return gp_node_fail(key, error, "unknown key '%s'%s%s", key->text,
                            *hint ? hint : "; the keys here are ", *hint ? "" : all);
    }
    return TRUE;
}

gboolean gp_field_text(const gp_node *node, gp_word_check check, const char **text,
                       GError **error) {
    if (node->kind != GP_NODE_TEXT)
        return gp_node_refuse(node, "text", error);
    *text = node->text;
    return !check || check(*text, error) || gp_node_blame(node, error);
}

gboolean gp_field_flag(const gp_node *node, bool *flag, GError **error) {
    *flag = node->plain && g_ascii_strcasecmp(node->text, "true") == 0;
    return *flag || (node->plain && g_ascii_strcasecmp(node->text, "false") == 0) ||
           gp_node_refuse(node, "true or false", error);
}

static gboolean read_number(const gp_node *node, const gp_option *option, unsigned *number,
                            GError **error) {
    guint64 value = 0;
    if (!node->plain ||
        !g_ascii_string_to_unsigned(node->text, 10, 0, option->most, &value, NULL) ||
        (value && value < option->least)) {
        g_autofree char *range =
            g_strdup_printf("a number from %u to %u", option->least, option->most);
        return gp_node_refuse(node, range, error);
    }
    *number = (unsigned)value;
    return TRUE;
}

static gboolean flatten(const gp_node *node, gp_word_check check, GPtrArray *texts,
                        GError **error) {
    if (node->kind == GP_NODE_LIST) {
        for (guint i = 0; i < node->items->len; i++) {
            if (!flatten(node->items->pdata[i], check, texts, error))
                return FALSE;
        }
        return TRUE;
    }
    if (node->kind != GP_NODE_TEXT)
        return gp_node_refuse(node, "a value or a list of values", error);
    g_ptr_array_add(texts, node->text);
    return !check || check(node->text, error) || gp_node_blame(node, error);
}

gboolean gp_field_value(const gp_node *node, gp_word_check check, const char **text,
                        GPtrArray *scratch, GError **error) {
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    if (!flatten(node, check, texts, error))
        return FALSE;
    char *joined = g_strjoinv(", ", (char **)gp_strings_vector(texts));
    g_ptr_array_add(scratch, joined);
    *text = joined;
    return TRUE;
}

GPtrArray *gp_field_items(const gp_node *node, GError **error) {
    if (node->kind == GP_NODE_LIST)
        return g_ptr_array_ref(node->items);
    if (node->kind != GP_NODE_TEXT) {
        gp_node_refuse(node, "a list", error);
        return NULL;
    }
    GPtrArray *items = g_ptr_array_new();
    g_ptr_array_add(items, (gp_node *)node);
    return items;
}

static gboolean read_texts(const gp_node *node, const gp_option *option, const char ***texts,
                           GPtrArray *scratch, GError **error) {
    g_autoptr(GPtrArray) items = gp_field_items(node, error);
    if (!items)
        return FALSE;
    *texts = allocate(scratch, items->len + 1, sizeof **texts);
    for (guint i = 0; i < items->len; i++) {
        if (!gp_field_text(items->pdata[i], option->check, &(*texts)[i], error))
            return FALSE;
    }
    return TRUE;
}

// Pairs that set variables need their values, which may be lists. Others may be names alone.
static gboolean read_pairs(const gp_node *node, const gp_option *option, plugin_pair **pairs,
                           GPtrArray *scratch, GError **error) {
    const gboolean sets_values = option->effect == GP_OPTION_VALUE;
    if (sets_values && node->kind != GP_NODE_MAP)
        return gp_node_refuse(node, "a map of names to values", error);
    g_autoptr(GPtrArray) names =
        node->keys ? g_ptr_array_ref(node->keys) : gp_field_items(node, error);
    *pairs = allocate(scratch, names->len + 1, sizeof **pairs);
    for (guint i = 0; i < names->len; i++) {
        plugin_pair *pair = &(*pairs)[i];
        const gp_node *value = node->keys ? node->items->pdata[i] : NULL;
        if (!gp_field_text(names->pdata[i], option->check, &pair->name, error))
            return FALSE;
        if (sets_values ? !gp_field_value(value, option->check_value, &pair->value, scratch, error)
                        : gp_node_given(value) &&
                              !gp_field_text(value, option->check_value, &pair->value, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean read_checks(const gp_node *node, plugin_check **checks, GPtrArray *scratch,
                            GError **error) {
    if (node->kind != GP_NODE_LIST)
        return gp_node_refuse(node, "a list of checks", error);
    *checks = allocate(scratch, node->items->len + 1, sizeof **checks);
    for (guint i = 0; i < node->items->len; i++) {
        const gp_node *item = node->items->pdata[i];
        if (!gp_fields_read(item, gp_check_options, NULL, &(*checks)[i], scratch, error))
            return FALSE;
        if (!gp_check_complete(&(*checks)[i], error))
            return gp_node_blame(item, error);
    }
    return TRUE;
}

static gboolean read_field(const gp_node *node, const gp_option *option, void *field,
                           GPtrArray *scratch, GError **error) {
    switch (option->type) {
    case GP_OPTION_TEXT:
    case GP_OPTION_PATH:
        return g_str_equal(option->key, "with")
                   ? gp_field_value(node, option->check, field, scratch, error)
                   : gp_field_text(node, option->check, field, error);
    case GP_OPTION_FLAG:
        return gp_field_flag(node, field, error);
    case GP_OPTION_NUMBER:
        return read_number(node, option, field, error);
    case GP_OPTION_TEXTS:
    case GP_OPTION_PATHS:
        return read_texts(node, option, field, scratch, error);
    case GP_OPTION_PAIRS:
        return read_pairs(node, option, field, scratch, error);
    case GP_OPTION_CHECKS:
        break;
    }
    return read_checks(node, field, scratch, error);
}

gboolean gp_fields_read(const gp_node *node, const gp_option *options, const char *const *others,
                        void *owner, GPtrArray *scratch, GError **error) {
    if (!gp_fields_known(node, options, others, error))
        return FALSE;
    for (const gp_option *option = options; option->key; option++) {
        const gp_node *value = gp_node_get(node, option->key);
        if (gp_node_given(value) &&
            !read_field(value, option, (char *)owner + option->offset, scratch, error))
            return FALSE;
    }
    return TRUE;
}
