// The type of an array's elements: from how an interface spells it, to how DLPack describes it.
#ifndef GP_ARRAY_ELEMENT_H
#define GP_ARRAY_ELEMENT_H

#include "toolchain/types/types.h"

#include <gpuplug/array.h>

// A kernel holds several elements in each thread, and gets scalars among its arguments.
enum { GP_LARGEST_ELEMENT = 256 };

// What generated code has to declare, to pass an element as the function's own code does.
typedef enum gp_element_form {
    GP_FORM_KNOWN, // nothing: it is a number of C++, plugin_index, or a type of CUDA's in `header`
    GP_FORM_INTEGER, // an enum, or an integer with a name of its own
    GP_FORM_POINTER,
    GP_FORM_STRUCT,
} gp_element_form;

typedef struct gp_element {
    plugin_element shown;
    gp_element_form form;
    const char *spelling; // as in the interface, with its size and alignment; NULL for a member
    const char *header;   // or NULL
    GPtrArray *members;   // of gp_element; a complex number has them too, but does not show them
    // The one type of number that a struct is made of, with a lane for each; or else zeros.
    plugin_array_type lanes;
} gp_element;

// For a type that is not const and not a reference. `kind` is its letter in an export's record, or
// 0 if there is none. `types` may be NULL. A message has no subject: "is not plain data".
gp_element *gp_element_new(const char *spelling, char kind, const gp_types *types, GError **error);
void gp_element_free(gp_element *element);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gp_element, gp_element_free)

// Whether an array of this type holds such elements.
gboolean gp_element_takes(const gp_element *element, plugin_array_type type);

static inline gboolean gp_array_types_equal(plugin_array_type a, plugin_array_type b) {
    return a.code == b.code && a.bits == b.bits && a.lanes == b.lanes;
}

// For messages: "float32", "3 x int8", or "a struct of 12 bytes"; and "float32 (float)".
char *gp_array_type_describe(plugin_array_type type);
char *gp_element_describe(const gp_element *element);

// The C++ number of this type, or for a half or a bfloat16 the integer that holds its bits.
const char *gp_array_type_in_cxx(plugin_array_type type);

#endif
