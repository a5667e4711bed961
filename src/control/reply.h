// A reply is the JSON object that answers a request or that --json prints. Its "ok" is true, or it
// is a failure with "status", "error" and "diagnostics". A function that takes a `json_t **failure`
// stores such a reply there when it returns FALSE or NULL, and the caller owns it.
#ifndef GP_CONTROL_REPLY_H
#define GP_CONTROL_REPLY_H

#include "control/cleanup.h"

// A good reply with the members of `fields`, which it takes.
json_t *gp_reply(json_t *fields);

gboolean gp_reply_is_ok(const json_t *reply);

// Stores a failure and returns FALSE.
gboolean gp_refuse(json_t **failure, plugin_status status, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

// TRUE for a NULL `error`. Otherwise it turns `error` into a failure and frees it.
gboolean gp_relay(plugin_error *error, json_t **failure);

// The reply on one line, with its newline. The caller frees it.
char *gp_reply_line(const json_t *reply);

// A string with U+FFFD for each byte that is not UTF-8, or null for NULL.
json_t *gp_json_text(const char *text);

// Microseconds since 1970 as "2026-01-31T12:00:00.123Z", or null for 0.
json_t *gp_json_time(gint64 time);

// A number; or the string "inf", "-inf" or "nan", for which JSON has none.
json_t *gp_json_number(double number);

// The string at `key`, or NULL if there is none. Owned by `object`.
const char *gp_json_string_at(const json_t *object, const char *key);

#endif
