#include "toolchain/source/generate.h"

#include "toolchain/source/includes.h"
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

// Whether two headers cannot both be read: one would repeat the other, or its guard would hide it.
static gboolean are_copies(const gp_text *a, const gp_text *b) {
    if (g_str_equal(a->text, b->text))
        return TRUE;
    const gp_token *first = (const void *)a->tokens->data;
    g_autofree char *guard = a->tokens->len ? g_strndup(first->start, first->length) : NULL;
    return guard && g_str_has_prefix(guard, "#ifndef") && b->tokens->len &&
           gp_token_is((const void *)b->tokens->data, guard);
}

// Whether `included`, from gp_included_by(), leads from the source to `header` or to a copy of it.
static gboolean leads_to(const gp_source *source, const char *included, const char *header) {
    enum { LARGEST_COMPARED = 16 << 20 };
    g_autofree char *ending = g_strdup_printf("/%.*s", (int)strlen(included) - 2, included + 1);
    if (g_strcmp0(strrchr(ending, '/'), strrchr(header, '/')) != 0)
        return FALSE;
    g_autoptr(gp_includes) all = gp_includes_read(source, LARGEST_COMPARED);
    const gp_text *found = gp_includes_find(all, all->texts->pdata[0], included);
    const gp_text *wanted = gp_includes_add(all, header);
    if (found && wanted)
        return are_copies(found, wanted);
    // The compiler also looks in the system's directories, and in those that flags name.
    const gboolean has_flags = source->options->flags && *source->options->flags;
    return (!wanted || has_flags || gp_is_system_header(header, NULL)) &&
           g_str_has_suffix(header, ending + (ending[1] == '/'));
}

static gboolean includes(const gp_source *source, const GArray *tokens, const char *header) {
    GP_EACH(const gp_token, t, tokens) {
        g_autofree char *included = gp_included_by(t);
        if (included && leads_to(source, included, header))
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

gboolean gp_interface_header_is_added(const gp_source *source, const GArray *tokens,
                                      const char *header) {
    return header && !includes(source, tokens, header);
}

static void write_interfaces(GString *unit, const gp_source *source) {
    const char *text = source->text;
    g_autoptr(GArray) tokens = gp_lex(text);
    g_autoptr(GHashTable) written = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < source->interfaces->len; i++) {
        const gp_interface *interface = source->interfaces->pdata[i];
        const char *header = interface->options->header;
        if (header && includes(source, tokens, header))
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
