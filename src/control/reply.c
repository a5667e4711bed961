#include "control/reply.h"

#include "base/number.h"

#include <float.h>
#include <math.h>
#include <time.h>

json_t *gp_json_text(const char *text) {
    if (!text)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

json_t *gp_json_time(gint64 time) {
    struct tm parts;
    char seconds[32];
    if (time <= 0 || !gmtime_r(&(time_t){time / G_USEC_PER_SEC}, &parts) ||
        !strftime(seconds, sizeof seconds, "%Y-%m-%dT%H:%M:%S", &parts))
        return json_null();
    return json_sprintf("%s.%03dZ", seconds, (int)(time % G_USEC_PER_SEC / 1000));
}

json_t *gp_json_number(double number) {
    return isfinite(number) ? json_real(number)
                            : json_string(gp_number_format(number, GP_DOUBLE).text);
}

const char *gp_json_string_at(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

json_t *gp_reply(json_t *fields) {
    json_t *reply = json_pack("{sb}", "ok", TRUE);
    json_object_update_new(reply, fields);
    return reply;
}

gboolean gp_reply_is_ok(const json_t *reply) {
    return json_is_true(json_object_get(reply, "ok"));
}

static json_t *describe_diagnostic(const plugin_diagnostic *diagnostic) {
    const char *severity = diagnostic->severity == PLUGIN_SEVERITY_WARNING ? "warning"
                           : diagnostic->severity == PLUGIN_SEVERITY_NOTE  ? "note"
                                                                           : "error";
    return json_pack("{ss so sI sI so}", "severity", severity, "file",
                     gp_json_text(diagnostic->file), "line", (json_int_t)diagnostic->line, "column",
                     (json_int_t)diagnostic->column, "message", gp_json_text(diagnostic->message));
}

static json_t *failure_of(plugin_status status, const char *message, json_t *diagnostics) {
    return json_pack("{sb ss so so}", "ok", FALSE, "status", plugin_status_name(status), "error",
                     gp_json_text(message), "diagnostics", diagnostics);
}

gboolean gp_refuse(json_t **failure, plugin_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const plugin_diagnostic diagnostic = {.severity = PLUGIN_SEVERITY_ERROR, .message = message};
    *failure = failure_of(status, message, json_pack("[o]", describe_diagnostic(&diagnostic)));
    return FALSE;
}

gboolean gp_relay(plugin_error *error, json_t **failure) {
    if (!error)
        return TRUE;
    json_t *diagnostics = json_array();
    for (size_t i = 0; plugin_error_diagnostic(error, i); i++)
        json_array_append_new(diagnostics, describe_diagnostic(plugin_error_diagnostic(error, i)));
    *failure = failure_of(plugin_error_status(error), plugin_error_message(error), diagnostics);
    plugin_error_free(error);
    return FALSE;
}

static int append_text(const char *text, size_t size, void *line) {
    g_string_append_len(line, text, (gssize)size);
    return 0;
}

char *gp_reply_line(const json_t *reply) {
    // Results must read back exactly. The only other reals are timings.
    const unsigned digits = json_object_get(reply, "values") ? DBL_DECIMAL_DIG : FLT_DIG;
    GString *line = g_string_new(NULL);
    json_dump_callback(reply, append_text, line, JSON_COMPACT | JSON_REAL_PRECISION(digits));
    return g_string_free(g_string_append_c(line, '\n'), FALSE);
}
