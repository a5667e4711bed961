// Texts and option structs as JSON, and back.
#ifndef GP_BASE_JSON_H
#define GP_BASE_JSON_H

#include "base/options.h"

#include <jansson.h>

// Paths and sources need not be UTF-8, and JSON must be. So each byte that is not, and each byte of
// a character from U+10FF00 on, is stored as the character U+10FF00 plus that byte. Both functions
// return text for the caller to free, and NULL for NULL.
char *gp_text_encode(const char *text);
char *gp_text_decode(const char *encoded);

// An encoded string; NULL for NULL, which json_object_set_new() leaves out.
json_t *gp_json_encode(const char *text);

// The decoded string at `key`, for the caller to free; NULL if there is none.
char *gp_json_decode_at(const json_t *object, const char *key);

// The integer at `key`, or 0.
gint64 gp_json_integer_at(const json_t *object, const char *key);

// gp_json_encode(), or json_string() for a manifest.
typedef json_t *(*gp_string_maker)(const char *text);

// The options that are not at their defaults, as a manifest has them.
json_t *gp_options_to_json(const gp_option_table *table, const void *options,
                           gp_string_maker string);

// Reads what that made with gp_json_encode(), and checks it as gp_options_copy() does.
void *gp_options_from_json(const gp_option_table *table, const json_t *object, GError **error);

// The same for one list of pairs. No object gives NULL.
json_t *gp_pairs_to_json(const plugin_pair *pairs, gp_string_maker string);
plugin_pair *gp_pairs_from_json(json_t *object);

#endif
