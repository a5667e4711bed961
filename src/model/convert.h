// Values as users give them, and their conversion to and from a declared type. Messages here have
// no subject: "takes 3 numbers, not 2".
#ifndef GP_MODEL_CONVERT_H
#define GP_MODEL_CONVERT_H

#include "base/file.h"
#include "toolchain/object/object.h"

// Numbers, or else raw bytes. Immutable and reference-counted.
typedef struct gp_value {
    GArray *numbers; // of long double, which holds any double and any 64-bit integer
    GBytes *raw;
    char *raw_element; // the type that those were written to, if it was known
    gp_digest hash;
} gp_value;

gp_value *gp_value_from_text(const char *text, GError **error);
gp_value *gp_value_from_numbers(const double *numbers, size_t count);
gp_value *gp_value_from_raw(const void *bytes, size_t size);
gp_value *gp_value_ref(gp_value *value);
void gp_value_unref(gp_value *value);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gp_value, gp_value_unref)

// The bytes that stand for `value` in something of that shape.
GBytes *gp_value_encode(const gp_value *value, const gp_shape *shape, GError **error);

// The numbers in bytes of that shape.
gp_value *gp_value_decode(const void *bytes, const gp_shape *shape, GError **error);

// Numbers as "1, 2.5", with the fewest digits that give the same value in `shape`, or in a double
// if that is NULL.
char *gp_value_format(const gp_value *value, const gp_shape *shape);

// The shape of one number of a built-in type such as "unsigned long"; its size is 0 for any other.
// It borrows nothing from `type`.
gp_shape gp_shape_of_scalar(const char *type);

// For a shape from gp_shape_of_scalar(). A bool counts as an integer.
gboolean gp_shape_is_integer(const gp_shape *shape);

gboolean gp_shape_is_const(const gp_shape *shape);
gboolean gp_shapes_equal(const gp_shape *a, const gp_shape *b);

// "float[3]"
char *gp_shape_describe(const gp_shape *shape);

#endif
