// A manifest's values as the fields of option structs, by the tables in base/options.h.
#ifndef GP_CATALOG_FIELDS_H
#define GP_CATALOG_FIELDS_H

#include "base/options.h"
#include "catalog/document.h"

// What these functions store is borrowed from the document, or from `scratch`, an array that frees
// its elements with g_free(). A NULL `check` passes any text.

// Fails unless `node` is a map with no keys but those of `options` and `others`. Either may be
// NULL.
gboolean gp_fields_known(const gp_node *node, const gp_option *options, const char *const *others,
                         GError **error);

// The same, and then it sets the fields of `owner` that the map gives.
gboolean gp_fields_read(const gp_node *node, const gp_option *options, const char *const *others,
                        void *owner, GPtrArray *scratch, GError **error);

gboolean gp_field_text(const gp_node *node, gp_word_check check, const char **text, GError **error);
gboolean gp_field_flag(const gp_node *node, bool *flag, GError **error);

// A text, or lists of them to any depth, joined as "1, 2, 3".
gboolean gp_field_value(const gp_node *node, gp_word_check check, const char **text,
                        GPtrArray *scratch, GError **error);

// The items of a list, where a lone text counts as a list of one. The caller frees the array.
GPtrArray *gp_field_items(const gp_node *node, GError **error);

#endif
