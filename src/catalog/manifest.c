#include "catalog/manifest.h"

#include "base/error.h"
#include "catalog/fields.h"

#include <string.h>

enum { VERSION = 1 };

typedef struct reader {
    gp_plan *plan;
    const char *directory;
    const plugin_load_options *common;
    GPtrArray *scratch;
    GHashTable *directories; // the paths so far
} reader;

// Adds `change` to the plan, and takes ownership of it. It is NULL if `error` is set.
static gboolean add(reader *r, const gp_node *node, gp_change *change, GError **error) {
    if (!change)
        return gp_node_blame(node, error);
    change->origin = gp_node_location(node);
    gp_plan_add(r->plan, change);
    return TRUE;
}

// Leaves `text` as it is if the map lacks the key.
static gboolean optional_text(const gp_node *map, const char *key, gp_word_check check,
                              const char **text, GError **error) {
    const gp_node *value = gp_node_get(map, key);
    return !gp_node_given(value) || gp_field_text(value, check, text, error);
}

static gboolean optional_flag(const gp_node *map, const char *key, bool *flag, GError **error) {
    const gp_node *value = gp_node_get(map, key);
    return !gp_node_given(value) || gp_field_flag(value, flag, error);
}

static const char *resolve(reader *r, const char *path) {
    char *absolute = gp_absolute_path(path, r->directory);
    g_ptr_array_add(r->scratch, absolute);
    return absolute;
}

// The caller's defines replace the entry's of the same name, and its include paths come first.
static void complete_options(reader *r, plugin_load_options *options) {
    GArray *defines = g_array_new(TRUE, FALSE, sizeof(plugin_pair));
    for (const plugin_pair *own = options->defines; own && own->name; own++) {
        if (!gp_pairs_find(r->common->defines, own->name))
            g_array_append_vals(defines, own, 1);
    }
    for (const plugin_pair *given = r->common->defines; given && given->name; given++)
        g_array_append_vals(defines, given, 1);
    GArray *paths = g_array_new(TRUE, FALSE, sizeof(char *));
    for (const char *const *given = r->common->include_paths; given && *given; given++)
        g_array_append_vals(paths, given, 1);
    for (const char *const *own = options->include_paths; own && *own; own++)
        g_array_append_vals(paths, (const char *[]){resolve(r, *own)}, 1);
    options->defines = (plugin_pair *)g_array_free(defines, !defines->len);
    options->include_paths = (const char **)g_array_free(paths, !paths->len);
    g_ptr_array_add(r->scratch, (void *)options->defines);
    g_ptr_array_add(r->scratch, (void *)options->include_paths);
    for (const char **source = (const char **)options->sources; source && *source; source++)
        *source = resolve(r, *source);
}

// An entry that is a path, or a map of load options and `keys`, of which the first is its path.
static gboolean read_entry(reader *r, const gp_node *node, const char *const *keys,
                           const char **path, plugin_load_options *options, GError **error) {
    if (node->kind == GP_NODE_TEXT) {
        if (!gp_field_text(node, gp_check_path, path, error))
            return FALSE;
    } else if (node->kind != GP_NODE_MAP) {
        return gp_node_refuse(node, "a path or a map", error);
    } else if (!gp_fields_read(node, gp_load_options.options, keys, options, r->scratch, error) ||
               !optional_text(node, keys[0], gp_check_path, path, error)) {
        return FALSE;
    }
    if (*path)
        *path = resolve(r, *path);
    complete_options(r, options);
    return TRUE;
}

static gboolean read_source(reader *r, gp_change_kind kind, const gp_node *node, GError **error) {
    plugin_load_options options = {.size = sizeof options};
    const char *path = NULL;
    const char *code = NULL;
    if (!read_entry(r, node, PLUGIN_STRINGS("source", "code"), &path, &options, error) ||
        !optional_text(node, "code", NULL, &code, error))
        return FALSE;
    if (!path && !(code && options.name))
        return gp_node_fail(node, error, "this entry needs 'source', or 'code' and 'name'");
    g_autoptr(gp_change) change = gp_change_new_load(kind, path, NULL, code, &options, error);
    const gp_change *first = change ? gp_plan_find(r->plan, kind, change->name) : NULL;
    if (first) {
        gp_node_fail(node, error, "duplicate name '%s'; give one another 'name'", change->name);
        if (first->origin)
            gp_error_note(error, first->origin, "the first is here");
        return FALSE;
    }
    return add(r, node, g_steal_pointer(&change), error);
}

static gboolean read_dispatcher(reader *r, const gp_node *node, GError **error) {
    return read_source(r, GP_CHANGE_DISPATCHER, node, error);
}

static gboolean read_plugin(reader *r, const gp_node *node, GError **error) {
    return read_source(r, GP_CHANGE_LOAD, node, error);
}

static gboolean read_directory(reader *r, const gp_node *node, GError **error) {
    plugin_load_options options = {.size = sizeof options};
    const char *path = NULL;
    bool keep_removed = false;
    if (!read_entry(r, node, PLUGIN_STRINGS("path", "keep_removed"), &path, &options, error) ||
        !optional_flag(node, "keep_removed", &keep_removed, error))
        return FALSE;
    if (!path)
        return gp_node_fail(node, error, "a directory needs 'path'");
    if (!g_hash_table_add(r->directories, (char *)path))
        return gp_node_fail(node, error, "duplicate directory '%s'", path);
    gp_directory *directory = gp_plan_add_directory(r->plan, path, &options, error);
    if (!directory)
        return gp_node_blame(node, error);
    directory->keep_removed = keep_removed;
    directory->origin = gp_node_location(node);
    return TRUE;
}

// An interface is a header or a function type. No function type ends as a header's name does.
static gboolean read_type_or_header(const gp_node *node, plugin_interface_options *options,
                                    GError **error) {
    return g_regex_match_simple("\\.(h|hh|hpp|hxx|cuh)\\z", node->text, G_REGEX_RAW, 0)
               ? gp_field_text(node, gp_check_path, &options->header, error)
               : gp_field_text(node, gp_check_fragment, &options->signature, error);
}

static gboolean read_interface(reader *r, const gp_node *key, const gp_node *node, GError **error) {
    plugin_interface_options options = {.size = sizeof options};
    if (node->kind == GP_NODE_TEXT ? !read_type_or_header(node, &options, error)
                                   : !gp_fields_read(node, gp_interface_options.options, NULL,
                                                     &options, r->scratch, error))
        return FALSE;
    if (options.header)
        options.header = resolve(r, options.header);
    return add(r, key, gp_change_new_interface(key->text, &options, error), error);
}

static gboolean read_instance(reader *r, const gp_node *key, const gp_node *node, GError **error) {
    struct instance {
        const char *function;
        const plugin_pair *parameters;
    } instance = {0};
    static const gp_option fields[] = {
        {"function", offsetof(struct instance, function), gp_check_line, .type = GP_OPTION_TEXT},
        {"parameters", offsetof(struct instance, parameters), gp_check_line,
         .type = GP_OPTION_PAIRS, .effect = GP_OPTION_VALUE},
        {0},
    };
    if (!gp_fields_read(node, fields, NULL, &instance, r->scratch, error))
        return FALSE;
    if (!instance.function)
        return gp_node_fail(key, error, "the instance '%s' needs 'function'", key->text);
    gp_change *change = gp_change_new(GP_CHANGE_INSTANCE, key->text, instance.function);
    change->parameters = gp_pairs_copy(instance.parameters);
    return add(r, key, change, error);
}

static gboolean read_slot(reader *r, const gp_node *key, const gp_node *node, GError **error) {
    const gboolean map = node->kind == GP_NODE_MAP;
    const gp_node *bind = map ? gp_node_get(node, "bind") : node;
    const gboolean marks = gp_node_given(gp_node_get(node, "inline"));
    const char *target = NULL;
    bool wanted = false;
    if ((map && !gp_fields_known(node, NULL, PLUGIN_STRINGS("bind", "inline"), error)) ||
        (gp_node_given(bind) && !gp_field_text(bind, gp_check_line, &target, error)) ||
        !optional_flag(node, "inline", &wanted, error))
        return FALSE;
    // An entry that only says 'inline' leaves the binding to the program.
    if (bind || !marks)
        add(r, key, gp_change_new(GP_CHANGE_BIND, key->text, target), error);
    if (marks) {
        gp_change *change = gp_change_new(GP_CHANGE_INLINE, key->text, NULL);
        change->wanted = wanted;
        add(r, key, change, error);
    }
    return TRUE;
}

static gboolean read_variable(reader *r, const gp_node *key, const gp_node *node, GError **error) {
    const char *value = NULL;
    return (!gp_node_given(node) || gp_field_value(node, NULL, &value, r->scratch, error)) &&
           add(r, key, gp_change_new(GP_CHANGE_SET, key->text, value), error);
}

// A section is a list of items, or a map of names to entries.
typedef struct section {
    const char *key;
    gboolean (*read_item)(reader *r, const gp_node *node, GError **error);
    gboolean (*read_named)(reader *r, const gp_node *key, const gp_node *node, GError **error);
    gp_word_check check_name;
} section;

static const section sections[] = {
    {"interfaces", .read_named = read_interface, .check_name = gp_check_identifier},
    {"dispatcher", .read_item = read_dispatcher},
    {"plugins", .read_item = read_plugin},
    {"directories", .read_item = read_directory},
    {"instances", .read_named = read_instance, .check_name = gp_check_name},
    {"slots", .read_named = read_slot, .check_name = gp_check_name},
    {"variables", .read_named = read_variable, .check_name = gp_check_line},
};

static gboolean read_section(reader *r, const section *s, const gp_node *node, GError **error) {
    if (s->read_item) {
        g_autoptr(GPtrArray) items = gp_field_items(node, error);
        for (guint i = 0; items && i < items->len; i++) {
            if (!s->read_item(r, items->pdata[i], error))
                return FALSE;
        }
        return items != NULL;
    }
    if (node->kind != GP_NODE_MAP)
        return gp_node_refuse(node, "a map", error);
    for (guint i = 0; i < node->keys->len; i++) {
        const gp_node *key = node->keys->pdata[i];
        if (!s->check_name(key->text, error))
            return gp_node_blame(key, error);
        if (!s->read_named(r, key, node->items->pdata[i], error))
            return FALSE;
    }
    return TRUE;
}

static gboolean check_version(const gp_node *node, GError **error) {
    guint64 version = 0;
    // Some writers of JSON give every number a point.
    g_autofree char *digits = g_strdup(node->plain ? node->text : "");
    if (g_str_has_suffix(digits, ".0"))
        digits[strlen(digits) - 2] = '\0';
    if (!g_ascii_string_to_unsigned(digits, 10, 1, G_MAXUINT, &version, NULL))
        return gp_node_refuse(node, "the version number 1", error);
    return version <= VERSION ||
           gp_node_fail(node, error,
                        "manifest version %s needs a newer gpuplug; this one reads version %d",
                        node->text, VERSION);
}

static gboolean read_root(reader *r, const gp_node *root, GError **error) {
    const char *keys[G_N_ELEMENTS(sections) + 2] = {"version"};
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
        keys[i + 1] = sections[i].key;
    // The version comes first, since a newer one explains any unknown key.
    const gp_node *version = gp_node_get(root, "version");
    if ((version && !check_version(version, error)) || !gp_fields_known(root, NULL, keys, error))
        return FALSE;
    if (!version)
        return gp_node_fail(root, error, "the manifest needs 'version: 1'");
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        const gp_node *node = gp_node_get(root, sections[i].key);
        if (gp_node_given(node) && !read_section(r, &sections[i], node, error))
            return FALSE;
    }
    return TRUE;
}

gp_plan *gp_manifest_parse(const char *text, const char *file, const char *directory,
                           const plugin_load_options *common, const plugin_limits *limits,
                           GError **error) {
    static const plugin_load_options none = {.size = sizeof none};
    g_autoptr(gp_document) document = gp_document_parse(text, file, limits, error);
    if (!document)
        return NULL;
    g_autoptr(gp_plan) plan = gp_plan_new();
    g_autoptr(GPtrArray) scratch = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) directories = g_hash_table_new(g_str_hash, g_str_equal);
    reader r = {plan, directory, common ? common : &none, scratch, directories};
    return read_root(&r, document->root, error) ? g_steal_pointer(&plan) : NULL;
}
