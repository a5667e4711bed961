// The keys of a journal's entries: a kind, and then a name.
#ifndef GP_STATE_KEYS_H
#define GP_STATE_KEYS_H

#include "base/change.h"
#include "base/json.h"

#include <string.h>

#define GP_KEY_PLUGIN "plugin/"
#define GP_KEY_VERSION "version/"
#define GP_KEY_FILE "file/"
#define GP_KEY_INTERFACE "interface/"
#define GP_KEY_INSTANCE "instance/"
#define GP_KEY_SLOT "slot/"
#define GP_KEY_VALUE "value/"
#define GP_KEY_HELD "held/" // and then the key of an instance, a slot or a value
#define GP_KEY_FAULTS "faults"

// Both results are the caller's to free. A key of another kind has no name.
static inline char *gp_key(const char *kind, const char *name) {
    g_autofree char *encoded = gp_text_encode(name);
    return g_strconcat(kind, encoded, NULL);
}

static inline char *gp_key_name(const char *key, const char *kind) {
    return g_str_has_prefix(key, kind) ? gp_text_decode(key + strlen(kind)) : NULL;
}

// Whether the entry's member "to" is what an instance calls, a slot's target or a value.
static inline gboolean gp_is_setting_key(const char *key) {
    return g_str_has_prefix(key, GP_KEY_INSTANCE) || g_str_has_prefix(key, GP_KEY_SLOT) ||
           g_str_has_prefix(key, GP_KEY_VALUE);
}

static inline gboolean gp_is_from_program(const json_t *setting) {
    return g_strcmp0(json_string_value(json_object_get(setting, "origin")), GP_FROM_PROGRAM) == 0;
}

#endif
