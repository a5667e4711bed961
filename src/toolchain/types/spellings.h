// What the spelling of a type in a record says by itself, without debug information.
#ifndef GP_TOOLCHAIN_TYPES_SPELLINGS_H
#define GP_TOOLCHAIN_TYPES_SPELLINGS_H

#include <glib.h>

// The classes and enums that a spelling names and that were complete, in its order.
GPtrArray *gp_signature_types(const char *spelling);

// Whether it names a complete type that an edit could lay out otherwise. Numbers, CUDA's vectors
// and plugin_refs are no such types.
gboolean gp_spelling_has_layout(const char *spelling);

// Whether it is such a type itself, and not a pointer to one.
gboolean gp_spelling_is_class(const char *spelling);

// The spelling without sizes, qualifiers or spaces, for comparing two declarations of a variable.
char *gp_spelling_unqualified(const char *spelling);

#endif
