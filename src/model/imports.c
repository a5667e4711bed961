#include "model/imports.h"

#include "base/error.h"
#include "model/convert.h"
#include "toolchain/names.h"
#include "toolchain/types/spellings.h"
#include "toolchain/types/survey.h"

#include <string.h>

// A symbol as one unit declares or defines it. What is unknown is NULL.
typedef struct view {
    const char *unit;
    const gp_layout *layout;
    const gp_shape *shape;
} view;

static gboolean defines(const gp_cubin *cubin, const char *name) {
    GP_EACH_SYMBOL(s, cubin) {
        if (s->defined && !s->local && g_str_equal(s->name, name))
            return TRUE;
    }
    return FALSE;
}

static view view_of(const gp_unit *unit, const gp_unit *blamed, const char *symbol) {
    const gp_symbol_type *type = gp_types_symbol(unit->types, symbol);
    view made = {unit == blamed ? "this file" : gp_source_label(unit->source),
                 type ? type->layout : NULL, type && type->shape.element ? &type->shape : NULL};
    GP_EACH(const gp_variable, variable, unit->object->variables) {
        if (variable->shape.element && g_str_equal(variable->symbol, symbol))
            made.shape = &variable->shape;
    }
    return made;
}

// For a definition that has only a record: one made of numbers, or one from nvcc.
static char *compare_shapes(const view *a, const view *b) {
    const gboolean unbounded = !a->shape->count || !b->shape->count;
    g_autofree char *first = gp_spelling_unqualified(a->shape->element);
    g_autofree char *second = gp_spelling_unqualified(b->shape->element);
    char *difference = NULL;
    if (g_str_equal(first, second) && (unbounded || a->shape->count == b->shape->count)) {
        gp_spelt_sizes_agree(a->shape->element, a->unit, b->shape->element, b->unit, &difference);
        return difference;
    }
    g_autofree char *in_a = gp_shape_describe(a->shape);
    g_autofree char *in_b = gp_shape_describe(b->shape);
    return g_strdup_printf("the type is '%s' in %s, but '%s' in %s", in_a, a->unit, in_b, b->unit);
}

static char *compare(const view *a, const view *b) {
    char *difference = NULL;
    if (a->layout && b->layout)
        gp_layout_agrees(a->layout, a->unit, b->layout, b->unit, &difference);
    else if (a->shape && b->shape)
        difference = compare_shapes(a, b);
    return difference;
}

gboolean gp_imports_agree(const gp_unit *importer, const gp_unit *definer, const gp_unit *blamed,
                          GError **error) {
    if (!importer->types || !definer->source->dispatcher)
        return TRUE;
    const gp_cubin *cubin = importer->object->cubin;
    GP_EACH_SYMBOL(s, cubin) {
        if (!gp_is_imported(s) || !defines(definer->object->cubin, s->name))
            continue;
        const view here = view_of(blamed, blamed, s->name);
        const view there = view_of(blamed == importer ? definer : importer, blamed, s->name);
        g_autofree char *difference = compare(&here, &there);
        if (!difference)
            continue;
        g_autofree char *name = gp_demangle(s->name);
        const gp_location place = gp_locate_symbol(blamed->source, blamed->object, s->name);
        gp_fail_at(error, PLUGIN_ERROR_SOURCE, &place, "in '%s', %s", name, difference);
        gp_error_note(error, NULL,
                      "use the same declaration everywhere, and load the files that share it "
                      "together to change it");
        return FALSE;
    }
    return TRUE;
}

gboolean gp_imports_function(const gp_unit *importer, const gp_unit *definer) {
    const gp_cubin *cubin = importer->object->cubin;
    GP_EACH_SYMBOL(s, cubin) {
        if (s->kind == GP_SYMBOL_FUNCTION && gp_is_imported(s) &&
            defines(definer->object->cubin, s->name))
            return TRUE;
    }
    return FALSE;
}
