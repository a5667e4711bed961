#include "model/layouts.h"

#include "base/error.h"
#include "toolchain/names.h"

#include <string.h>

// A form may leave parts of a type incomplete, so agreeing with one does not imply agreeing with
// the rest, and each is kept.
struct gp_known_layout {
    char *unit;     // the label of the source that brought it
    char *spelling; // an interface with its sizes; or else NULL, and these describe a class:
    gp_types *types;
    const gp_layout *layout;
    gp_digest digest;
    gp_known_layout *earlier;
};

static void clear_known(void *data) {
    gp_known_layout *known = data;
    g_free(known->unit);
    g_free(known->spelling);
    g_clear_pointer(&known->types, gp_types_unref);
    g_clear_pointer(&known->earlier, gp_known_layout_unref);
}

void gp_known_layout_unref(gp_known_layout *known) {
    g_atomic_rc_box_release_full(known, clear_known);
}

static gp_known_layout *remember(GHashTable *layouts, const char *key, const gp_unit *unit) {
    gp_known_layout *earlier = g_hash_table_lookup(layouts, key);
    gp_known_layout *known = g_atomic_rc_box_new0(gp_known_layout);
    known->unit = g_strdup(gp_source_label(unit->source));
    known->earlier = earlier ? g_atomic_rc_box_acquire(earlier) : NULL;
    g_hash_table_insert(layouts, g_strdup(key), known);
    return known;
}

// One interface of a unit, while its layouts are checked against the known ones and added to them.
typedef struct admission {
    GHashTable *layouts;
    const gp_unit *unit;
    const char *name; // of the export, slot or interface
    const char *type; // without sizes
    GError **error;
} admission;

static char *origin_of(const admission *a, const gp_known_layout *known) {
    return g_str_equal(known->unit, gp_source_label(a->unit->source))
               ? g_strdup("an earlier version")
               : g_strdup(known->unit);
}

// Fails because an interface differs from what is known of it. `named` is the class at fault, or
// NULL.
static gboolean refuse(const admission *a, const gp_named_layout *named, const char *difference) {
    const gp_location place =
        gp_source_locate(a->unit->source, *a->name || !named ? a->name : named->name);
    gp_fail_at(a->error, PLUGIN_ERROR_CONFLICT, &place, "in %s, %s", a->type, difference);
    if (named && named->layout->file)
        gp_error_note(a->error, &(gp_location){named->layout->file, named->layout->line, 0},
                      "%s is defined here", named->name);
    gp_error_note(a->error, NULL,
                  "the layout of an interface's types cannot change while the program "
                  "runs; use the same definition everywhere, and restart it to change one");
    return FALSE;
}

// Sizes and alignments are in the records, so this check covers code from nvcc too.
static gboolean admit_sizes(const admission *a, const char *spelling) {
    for (const gp_known_layout *known = g_hash_table_lookup(a->layouts, a->type); known;
         known = known->earlier) {
        if (g_str_equal(known->spelling, spelling))
            return TRUE;
        g_autofree char *origin = origin_of(a, known);
        g_autofree char *difference = NULL;
        if (!gp_spelt_sizes_agree(spelling, "this file", known->spelling, origin, &difference))
            return refuse(a, NULL, difference);
    }
    remember(a->layouts, a->type, a->unit)->spelling = g_strdup(spelling);
    return TRUE;
}

// Classes of one name are the same class within `scope`.
static gboolean admit_class(const admission *a, const char *scope, const gp_named_layout *named) {
    g_autofree char *key = g_strconcat(scope, "\n", named->name, NULL);
    const gp_digest digest = gp_layout_digest(named->layout);
    for (const gp_known_layout *known = g_hash_table_lookup(a->layouts, key); known;
         known = known->earlier) {
        g_autofree char *origin = origin_of(a, known);
        g_autofree char *difference = NULL;
        if (!gp_layout_agrees(named->layout, "this file", known->layout, origin, &difference))
            return refuse(a, named, difference);
        if (g_str_equal(known->digest.text, digest.text))
            return TRUE;
    }
    gp_known_layout *known = remember(a->layouts, key, a->unit);
    known->types = gp_types_ref(a->unit->types);
    known->layout = named->layout;
    known->digest = digest;
    return TRUE;
}

// Unrelated plugins may use one name for two classes. It is one class if it is in one interface, or
// comes from one file.
static gboolean admit_interface(GHashTable *layouts, const gp_unit *unit, const char *name,
                                const char *spelling, GError **error) {
    if (!strchr(spelling, '{'))
        return TRUE;
    g_autofree char *type = gp_interface_type(spelling);
    const admission a = {layouts, unit, name, type, error};
    if (!admit_sizes(&a, spelling))
        return FALSE;
    g_autoptr(GArray) classes = gp_types_in_signature(unit->types, spelling);
    GP_EACH(const gp_named_layout, named, classes) {
        const char *file = named->layout->file;
        if (!admit_class(&a, type, named) ||
            (file && g_path_is_absolute(file) && !admit_class(&a, file, named)))
            return FALSE;
    }
    return TRUE;
}

gboolean gp_layouts_admit(GHashTable *layouts, const gp_unit *unit, GError **error) {
    GP_EACH(const gp_export, export, unit->object->exports) {
        if (!admit_interface(layouts, unit, export->name, export->interface, error))
            return FALSE;
    }
    const GArray *const declared[] = {unit->object->slots, unit->object->interfaces};
    for (size_t i = 0; i < G_N_ELEMENTS(declared); i++) {
        GP_EACH(const gp_declaration, declaration, declared[i]) {
            if (!admit_interface(layouts, unit, declaration->name, declaration->interface, error))
                return FALSE;
        }
    }
    return TRUE;
}
