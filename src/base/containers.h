// What GLib's containers lack.
#ifndef GP_BASE_CONTAINERS_H
#define GP_BASE_CONTAINERS_H

#include <glib.h>

// A list of owned strings, and its elements with a NULL after them.
GPtrArray *gp_strings_new(void);
void gp_strings_add(GPtrArray *strings, const char *format, ...) G_GNUC_PRINTF(2, 3);
void gp_strings_sort(GPtrArray *strings);
const char *const *gp_strings_vector(GPtrArray *strings);

// A table's values in the order of their keys, which are texts.
GPtrArray *gp_sorted_values(GHashTable *table);

// Whether `length` bytes at `offset` lie within `size`. The sum of the first two may overflow.
static inline gboolean gp_range_fits(guint64 offset, guint64 length, guint64 size) {
    return offset <= size && length <= size - offset;
}

// Loops over a GArray of structs.
// NOLINTBEGIN(bugprone-macro-parentheses): a type and a declarator cannot have them
#define GP_EACH(type, element, array)                                                              \
    for (type *element = (void *)(array)->data;                                                    \
         (array)->len && element < (type *)(void *)(array)->data + (array)->len; element++)
// NOLINTEND(bugprone-macro-parentheses)

// Loops over a GHashTable's values.
// NOLINTBEGIN(bugprone-macro-parentheses): its arguments are declared
#define GP_EACH_VALUE(type, value, table)                                                          \
    for (GHashTableIter value##_each, *value##_once = &value##_each; value##_once;                 \
         value##_once = NULL)                                                                      \
        for (type *value = (g_hash_table_iter_init(value##_once, table), NULL);                    \
             g_hash_table_iter_next(value##_once, NULL, (void **)&value);)
// NOLINTEND(bugprone-macro-parentheses)

#endif
