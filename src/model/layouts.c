#include "model/layouts.h"

#include "base/error.h"
#include "toolchain/object/names.h"
#include "toolchain/source/lexer.h"

#include <string.h>

static void remember(GHashTable *layouts, const char *key, const char *layout,
                     const gp_unit *unit) {
    g_autofree char *entry = g_strconcat(layout, "\n", gp_source_label(unit->source), NULL);
    g_hash_table_insert(layouts, g_strdup(key), g_ref_string_new(entry));
}

static gboolean refuse(const gp_unit *unit, const char *near, const char *what, GError **error) {
    g_autofree char *place = gp_source_place(unit->source, near);
    return gp_fail(
        error, PLUGIN_ERROR_CONFLICT,
        "%s: error: %s\nnote: the layout of an interface's types cannot change while the "
        "program runs; use the same definition everywhere, and restart it to change one",
        place, what);
}

static gboolean admit_interface(GHashTable *layouts, const gp_unit *unit, const char *name,
                                const char *interface, GString *mentioned, GError **error) {
    if (!strchr(interface, '{'))
        return TRUE;
    g_string_append_printf(mentioned, "%s ", interface);
    g_autofree char *type = gp_interface_type(interface);
    const char *known = g_hash_table_lookup(layouts, type);
    g_auto(GStrv) before = g_strsplit(known ? known : "\n", "\n", 2);
    g_autofree char *difference = NULL;
    if (!gp_layouts_agree(interface, "this file", before[0], before[1], &difference)) {
        g_autofree char *what = g_strdup_printf("in %s, %s", type, difference);
        return refuse(unit, name, what, error);
    }
    if (strlen(interface) > strlen(before[0])) // an incomplete type has no layout to hold others to
        remember(layouts, type, interface, unit);
    return TRUE;
}

// Follows the structs that the interfaces name to those that they contain.
static gboolean admit_members(GHashTable *layouts, const gp_unit *unit, GString *mentioned,
                              GError **error) {
    g_autofree const char **members = gp_get_texts(unit->object->entry, "members");
    for (gboolean more = TRUE; more;) {
        more = FALSE;
        g_autofree char *text = g_strdup(mentioned->str);
        g_autoptr(GArray) words = gp_lex(text);
        for (const char **pair = members; pair[0] && pair[1]; pair += 2) {
            const char *name = strrchr(pair[0], '\n');
            if (!name || !gp_line_of(words, ++name))
                continue;
            const char *known = g_hash_table_lookup(layouts, pair[0]);
            const int length = known ? (int)strcspn(known, "\n") : 0;
            if (known && (strncmp(known, pair[1], (size_t)length) != 0 || pair[1][length])) {
                g_autofree char *what =
                    g_strdup_printf("the members of %s were {%.*s}, and are now {%s}", name, length,
                                    known, pair[1]);
                return refuse(unit, name, what, error);
            }
            remember(layouts, pair[0], pair[1], unit);
            g_string_append_printf(mentioned, "%s ", pair[1]);
            pair[0] = "";
            more = TRUE;
        }
    }
    return TRUE;
}

gboolean gp_layouts_admit(GHashTable *layouts, const gp_unit *unit, GError **error) {
    g_autoptr(GString) mentioned = g_string_new(NULL);
    GP_EACH(const gp_export, export, unit->object->exports) {
        if (!admit_interface(layouts, unit, export->name, export->interface, mentioned, error))
            return FALSE;
    }
    const GArray *const declared[] = {unit->object->slots, unit->object->interfaces};
    for (size_t i = 0; i < G_N_ELEMENTS(declared); i++) {
        GP_EACH(const gp_declaration, declaration, declared[i]) {
            if (!admit_interface(layouts, unit, declaration->name, declaration->interface,
                                 mentioned, error))
                return FALSE;
        }
    }
    return !mentioned->len || admit_members(layouts, unit, mentioned, error);
}
