#include "model/variable_type.h"

#include "model/convert.h"
#include "toolchain/names.h"

#include <string.h>

#define OLD "the old version"
#define NEW "the new one"

// An inlined form has other symbols than the object that the unit's types describe.
static const gp_variable *as_compiled(const gp_unit *unit, const gp_variable *variable) {
    const gp_variable *own = gp_object_variable(unit->object, variable->name);
    return own ? own : variable;
}

static char *compare_shapes(const gp_shape *old, const gp_shape *shape) {
    if (gp_shapes_equal(old, shape))
        return NULL;
    g_autofree char *was = gp_shape_describe(old);
    g_autofree char *now = gp_shape_describe(shape);
    char *difference = NULL;
    if (old->element && shape->element && g_str_equal(was, now) &&
        !gp_spelt_sizes_agree(old->element, OLD, shape->element, NEW, &difference))
        return difference;
    return g_strdup_printf("it was %s, and is now %s", was, now);
}

static gboolean same_initialiser(const gp_variable *a, const gp_variable *b) {
    for (size_t i = 0; i < a->shape.size; i++) {
        if ((a->initial ? a->initial[i] : 0) != (b->initial ? b->initial[i] : 0))
            return FALSE;
    }
    return TRUE;
}

gboolean gp_variable_type_changed(const gp_unit *before, const gp_variable *old,
                                  const gp_unit *unit, const gp_variable *variable,
                                  char **difference) {
    old = as_compiled(before, old);
    variable = as_compiled(unit, variable);
    const gp_symbol_type *was = gp_types_symbol(before->types, old->symbol);
    const gp_symbol_type *now = gp_types_symbol(unit->types, variable->symbol);
    g_autofree char *found = NULL;
    if (!was || !now || gp_layout_agrees(was->layout, OLD, now->layout, NEW, &found))
        found = compare_shapes(&old->shape, &variable->shape);
    if (!found && variable->shape.element &&
        g_str_has_prefix(variable->shape.element, GP_MUTABLE) && !same_initialiser(old, variable))
        found = g_strdup("it is const, and has another initialiser");
    if (!found)
        return FALSE;
    if (difference)
        *difference = g_steal_pointer(&found);
    return TRUE;
}
