#include "toolchain/source/declarations.h"

#include "base/error.h"
#include "toolchain/names.h"
#include "toolchain/ptx/module.h"
#include "toolchain/source/generate.h"

#include <string.h>

typedef struct found_function {
    gboolean found, c_linkage, kernel;
} found_function;

gboolean gp_ptx_has_exports(const char *ptx) {
    return strstr(ptx, "about_export") != NULL;
}

// `others` gets the names of the functions that do not match.
static found_function find_function(const plugin_pair *files, const char *name, GPtrArray *others) {
    found_function result = {0};
    for (; files->name; files++) {
        g_auto(gp_ptx_module) m = gp_ptx_read(files->value);
        for (guint i = 0; i < m.symbols->len; i++) {
            const gp_ptx_symbol *s = m.symbols->pdata[i];
            if (!s->defined || s->local ||
                (s->kind != GP_PTX_ITEM_FUNCTION && s->kind != GP_PTX_ITEM_KERNEL))
                continue;
            g_autofree char *full = gp_demangle(s->name);
            char *bare = gp_without_signature(full);
            if (g_str_equal(bare, name) && !strchr(name, '<') && !result.c_linkage)
                result = (found_function){TRUE, g_str_equal(s->name, name),
                                          s->kind == GP_PTX_ITEM_KERNEL};
            g_ptr_array_add(others, bare);
        }
    }
    return result;
}

static void declare(GString *text, const gp_source *plugin, const plugin_pair *export,
                    found_function function) {
    g_autofree char *type = gp_interface_expression(plugin, export->value);
    g_autofree char *alias = g_strdup_printf("gpuplug_type_%zu", text->len);
    const char *colons = g_strrstr(export->name, "::");
    g_string_append_printf(text, "using %s = gpuplug_function<%s>::type; ", alias, type);
    if (colons)
        g_string_append_printf(text, "namespace %.*s { ", (int)(colons - export->name),
                               export->name);
    g_string_append_printf(text, "%s %s %s %s; %s", function.c_linkage ? "extern \"C\"" : "extern",
                           function.kernel ? "__global__" : "__device__", alias,
                           colons ? colons + 2 : export->name, colons ? "} " : "");
}

char *gp_declare_exports(const gp_source *plugin, const plugin_pair *files, GError **error) {
    gboolean by_default = TRUE;
    for (const plugin_pair *file = files; file->name; file++)
        by_default &= !gp_ptx_has_exports(file->value);
    g_autoptr(GString) text = g_string_new(
        "#include <stdint.h>\n"
        "template <class F> struct gpuplug_function { using type = F; }; "
        "template <class F> struct gpuplug_function<plugin_global<F>> { using type = F; }; ");
    plugin_pair *exports = gp_exports_of(plugin, by_default);
    gboolean complete = TRUE;
    for (const plugin_pair *export = exports; complete && export->name; export ++) {
        g_autoptr(GPtrArray) others = gp_strings_new();
        const found_function function = find_function(files, export->name, others);
        complete = function.found;
        if (complete) {
            declare(text, plugin, export, function);
            continue;
        }
        g_autofree char *suggestion = gp_suggest(export->name, gp_strings_vector(others));
        gp_fail_at(error, PLUGIN_ERROR_NOT_FOUND, GP_IN_FILE(gp_source_label(plugin)),
                   "cannot export '%s': the file defines no such function%s", export->name,
                   suggestion);
        gp_error_note(error, NULL,
                      "compile it with nvcc -rdc=true, and name the function like the file, or "
                      "choose it with PLUGIN_EXPORT, 'functions' or --function");
    }
    gp_pairs_free(exports);
    return complete ? g_string_free(g_steal_pointer(&text), FALSE) : NULL;
}
