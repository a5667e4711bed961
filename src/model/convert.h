// Values as users give them, and their conversion to and from a declared type. Messages here have
// no subject: "takes 3 numbers, not 2".
#ifndef GP_MODEL_CONVERT_H
#define GP_MODEL_CONVERT_H

#include "base/file.h"
#include "base/spans.h"
#include "toolchain/object/object.h"

// Numbers, or else raw bytes. Immutable and reference-counted.
typedef struct gp_value {
    GArray *numbers; // of long double, which holds any double and any 64-bit integer
    // What was written to something of `raw_size` bytes. With neither these nor numbers, the bytes
    // are only in the device's variable, which an edit therefore has to keep.
    GArray *spans;
    size_t raw_size;
    char *raw_element; // the type that they were written to, if it was known
    char *text;        // what it was read from, or the full names of the slots that it points at
} gp_value;

gp_value *gp_value_from_text(const char *text, GError **error);
gp_value *gp_value_from_numbers(const double *numbers, size_t count);
// Takes `spans`, which may be NULL.
gp_value *gp_value_from_spans(GArray *spans, const gp_shape *shape);
gp_value *gp_value_ref(gp_value *value);
void gp_value_unref(gp_value *value);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gp_value, gp_value_unref)

// Accepts NULL.
static inline gboolean gp_value_is_on_device(const gp_value *value) {
    return value && !value->numbers && !value->spans;
}

// A text that gives the same value, for the caller to free; NULL for raw bytes.
char *gp_value_text(const gp_value *value);

gp_digest gp_value_hash(const gp_value *value);

// The bytes that stand for `value` in something of that shape, as spans.
GArray *gp_value_encode(const gp_value *value, const gp_shape *shape, GError **error);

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
