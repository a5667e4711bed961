#include "toolchain/source/generate.h"

#include "toolchain/source/lexer.h"

#include <string.h>

char *gp_default_function(const gp_source *source) {
    char *name = g_strconcat(g_ascii_isdigit(*source->name) ? "_" : "", source->name, NULL);
    for (char *c = name; *c; c++) {
        if (!gp_is_identifier_char(*c))
            *c = '_';
    }
    return name;
}

plugin_pair *gp_exports_of(const gp_source *source, gboolean by_default) {
    g_autofree char *function = by_default ? gp_default_function(source) : NULL;
    const plugin_pair *listed = source->options->functions;
    plugin_pair *exports =
        gp_pairs_copy(listed && listed->name ? listed : PLUGIN_PAIRS({function, NULL}));
    for (plugin_pair *pair = exports; pair->name; pair++) {
        if (!pair->value)
            pair->value = g_strdup(
                source->options->interface ? source->options->interface : GP_DEFAULT_INTERFACE);
    }
    return exports;
}

static char *type_expression(const char *signature) {
    const char *kernel = "__global__";
    signature += strspn(signature, " \t");
    return g_str_has_prefix(signature, kernel)
               ? g_strdup_printf("::plugin_global<%s>", signature + strlen(kernel))
               : g_strdup(signature);
}

char *gp_interface_expression(const gp_source *source, const char *interface) {
    for (guint i = 0; i < source->interfaces->len; i++) {
        const gp_interface *declared = source->interfaces->pdata[i];
        if (g_str_equal(declared->name, interface) && declared->options->signature)
            return type_expression(declared->options->signature);
    }
    return type_expression(interface);
}

static gboolean includes(const GArray *tokens, const char *header) {
    g_autofree char *name = g_path_get_basename(header);
    for (guint i = 0; i < tokens->len; i++) {
        g_autofree char *included = gp_included_by(&g_array_index(tokens, gp_token, i));
        if (!included)
            continue;
        included[strlen(included) - 1] = '\0';
        g_autofree char *its_name = g_path_get_basename(included + 1);
        if (g_str_equal(its_name, name))
            return TRUE;
    }
    return FALSE;
}

static void start_file(GString *unit, const char *name) {
    // Two newlines, in case the line before ends in a backslash.
    g_string_append(unit, "\n\n#line 1 \"");
    for (; *name; name++)
        g_string_append_printf(unit, strchr("\"\\", *name) ? "\\%c" : "%c", *name);
    g_string_append(unit, "\"\n");
}

void gp_generate_include(GString *unit, const char *path) {
    g_string_append_printf(unit, strchr(path, '"') ? "#include <%s>" : "#include \"%s\"", path);
}

gboolean gp_interface_header_is_added(const GArray *tokens, const char *header) {
    return header && !includes(tokens, header);
}

static void write_interfaces(GString *unit, const gp_source *source) {
    const char *text = source->text;
    g_autoptr(GArray) tokens = gp_lex(text);
    g_autoptr(GHashTable) written = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < source->interfaces->len; i++) {
        const gp_interface *interface = source->interfaces->pdata[i];
        const char *header = interface->options->header;
        if (header && includes(tokens, header))
            continue;
        if (header && g_hash_table_add(written, (char *)header)) {
            gp_generate_include(unit, header);
            g_string_append_c(unit, '\n');
        }
        // For PLUGIN_EXPORT(name, function), where only the manifest declares the name.
        g_autofree char *use = g_strdup_printf(
            "PLUGIN_EXPORT(_AS\\s*\\(\\s*\"[^\"]*\"\\s*,|\\s*\\()\\s*%s\\s*,", interface->name);
        if (interface->options->signature && g_regex_match_simple(use, text, G_REGEX_RAW, 0)) {
            g_autofree char *type = type_expression(interface->options->signature);
            g_string_append_printf(unit, "using %s = %s;\n", interface->name, type);
        }
    }
}

void gp_generate_body(GString *unit, const gp_source *source, const plugin_pair *exports) {
    start_file(unit, GP_GENERATED_FILE);
    gp_source_write_defines(source, unit);
    write_interfaces(unit, source);
    start_file(unit, gp_source_label(source));
    g_string_append(unit, source->text);
    start_file(unit, GP_END_FILE);
    g_string_append(unit, "static_assert(true);");
    start_file(unit, GP_EXPORTS_FILE);
    for (; exports->name; exports++) {
        g_autofree char *type = gp_interface_expression(source, exports->value);
        g_string_append_printf(unit, "PLUGIN_EXPORT(%s, %s);\n", type, exports->name);
    }
    start_file(unit, GP_GENERATED_FILE);
}
