#include "base/error.h"

#include <errno.h>
#include <string.h>

struct plugin_error {
    plugin_status status;
    char *message;
    GArray *diagnostics; // of plugin_diagnostic
    gboolean permanent;
};

GQuark gp_error_quark(void) {
    return g_quark_from_static_string("gpuplug-error");
}

gboolean gp_fail(GError **error, plugin_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(GP_ERROR, (int)status, format, arguments));
    va_end(arguments);
    return FALSE;
}

gboolean gp_fail_errno(GError **error, int number, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const gboolean absent = number == ENOENT || number == ENOTDIR;
    return gp_fail(error, absent ? PLUGIN_ERROR_NOT_FOUND : PLUGIN_ERROR_SYSTEM, "%s: %s", text,
                   g_strerror(number));
}

void gp_error_append(GError **error, const char *format, ...) {
    if (!error || !*error)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *before = (*error)->message;
    (*error)->message = g_strconcat(before, "\n", line, NULL);
}

plugin_status gp_error_status(const GError *error) {
    if (!error)
        return PLUGIN_OK;
    return error->domain == GP_ERROR ? (plugin_status)error->code : PLUGIN_ERROR_SYSTEM;
}

static char *fetch_or_null(const GMatchInfo *match, int group) {
    g_autofree char *text = g_match_info_fetch(match, group);
    return text && *text ? g_steal_pointer(&text) : NULL;
}

static unsigned fetch_number(const GMatchInfo *match, int group) {
    g_autofree char *text = fetch_or_null(match, group);
    return text ? (unsigned)g_ascii_strtoull(text, NULL, 10) : 0;
}

static void clear_diagnostic(void *data) {
    const plugin_diagnostic *diagnostic = data;
    g_free((char *)diagnostic->file);
    g_free((char *)diagnostic->message);
}

static GArray *split_diagnostics(const char *message) {
    GArray *list = g_array_new(FALSE, FALSE, sizeof(plugin_diagnostic));
    g_array_set_clear_func(list, clear_diagnostic);
    g_autoptr(GRegex) pattern =
        g_regex_new("^(?:(?:(\\S.*?)(?::(\\d+)(?::(\\d+))?)?: )?(error|warning|note): )?"
                    "(.+(?:\\n[ \\t].*)*)",
                    G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(pattern, message, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *severity = g_match_info_fetch(match, 4);
        const plugin_diagnostic diagnostic = {
            .severity = g_str_equal(severity, "warning") ? PLUGIN_SEVERITY_WARNING
                        : g_str_equal(severity, "note")  ? PLUGIN_SEVERITY_NOTE
                                                         : PLUGIN_SEVERITY_ERROR,
            .file = fetch_or_null(match, 1),
            .line = fetch_number(match, 2),
            .column = fetch_number(match, 3),
            .message = g_match_info_fetch(match, 5),
        };
        g_array_append_val(list, diagnostic);
    }
    return list;
}

plugin_error *gp_error_export(const GError *error) {
    plugin_error *made = g_new0(plugin_error, 1);
    made->status = gp_error_status(error);
    made->message = g_strchomp(g_utf8_make_valid(error->message, -1));
    made->diagnostics = split_diagnostics(made->message);
    return made;
}

plugin_error *gp_error_permanent(plugin_status status, const char *message) {
    g_autoptr(GError) error = g_error_new_literal(GP_ERROR, (int)status, message);
    plugin_error *made = gp_error_export(error);
    made->permanent = TRUE;
    return made;
}

plugin_status gp_finish(GError *failure, plugin_error **error) {
    if (!failure)
        return PLUGIN_OK;
    const plugin_status status = gp_error_status(failure);
    if (error)
        *error = gp_error_export(failure);
    g_error_free(failure);
    return status;
}

// Edits, where swapping two neighbours counts as one.
static size_t edit_distance(const char *a, const char *b) {
    const size_t rows = strlen(a) + 1;
    const size_t columns = strlen(b) + 1;
    g_autofree size_t *d = g_new0(size_t, rows * columns);
    for (size_t i = 0; i < rows; i++) {
        for (size_t j = 0; j < columns; j++) {
            size_t *cell = &d[i * columns + j];
            if (!i || !j) {
                *cell = i + j;
                continue;
            }
            const size_t differs = g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]);
            *cell = MIN(MIN(*(cell - columns), cell[-1]) + 1, *(cell - columns - 1) + differs);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                *cell = MIN(*cell, *(cell - 2 * columns - 2) + 1);
        }
    }
    return d[rows * columns - 1];
}

char *gp_suggest(const char *word, const char *const *candidates) {
    enum { LONGEST_WORD = 256 };
    const size_t length = strlen(word);
    const char *best = NULL;
    size_t best_distance = MAX(1, length / 3) + 1;
    for (; length <= LONGEST_WORD && *candidates; candidates++) {
        const size_t distance = edit_distance(word, *candidates);
        if (distance < best_distance) {
            best = *candidates;
            best_distance = distance;
        }
    }
    return best ? g_strdup_printf("; did you mean '%s'?", best) : g_strdup("");
}

const char *plugin_status_name(plugin_status status) {
    static const char *const names[] = {
        "ok",          "argument",  "not-found", "source", "conflict", "limit", "check",  "busy",
        "unsupported", "no-device", "toolchain", "call",   "driver",   "fault", "system",
    };
    return (size_t)status < G_N_ELEMENTS(names) ? names[status] : "unknown";
}

plugin_status plugin_error_status(const plugin_error *error) {
    return error ? error->status : PLUGIN_OK;
}

const char *plugin_error_message(const plugin_error *error) {
    return error ? error->message : "";
}

const plugin_diagnostic *plugin_error_diagnostic(const plugin_error *error, size_t index) {
    if (!error || index >= error->diagnostics->len)
        return NULL;
    return &g_array_index(error->diagnostics, plugin_diagnostic, index);
}

void plugin_error_free(plugin_error *error) {
    if (!error || error->permanent)
        return;
    g_array_unref(error->diagnostics);
    g_free(error->message);
    g_free(error);
}
