#include "base/error.h"

#include "base/containers.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

struct plugin_error {
    plugin_status status;
    char *message;
    GArray *diagnostics; // of plugin_diagnostic
    gboolean permanent;
};

// The private part of a GError in the domain GP_ERROR.
typedef struct extension {
    // Never changed once it is here, so copies share it. NULL if the message is all there is.
    GArray *diagnostics;
    // The length of their rendering, with which the message ends. g_prefix_error() put the rest.
    size_t rendered;
} extension;

static GQuark domain;

// GLib keeps the private part in front of the GError, as G_DEFINE_EXTENDED_ERROR relies on too.
static extension *extension_of(const GError *error) {
    G_STATIC_ASSERT(sizeof(extension) == 2 * sizeof(gsize)); // so GLib adds no padding
    return (extension *)(void *)error - 1;
}

static void init_extension(GError *error) {
    *extension_of(error) = (extension){0};
}

static void copy_extension(const GError *from, GError *to) {
    *extension_of(to) = *extension_of(from);
    if (extension_of(to)->diagnostics)
        g_array_ref(extension_of(to)->diagnostics);
}

static void clear_extension(GError *error) {
    g_clear_pointer(&extension_of(error)->diagnostics, g_array_unref);
}

// GLib lets a name be registered once, and a process may hold two copies of this library. So the
// name has an address in it, which G_DEFINE_EXTENDED_ERROR does not allow.
static void register_domain(void) {
    g_autofree char *name = g_strdup_printf("gpuplug-error-%p", (void *)&domain);
    domain = g_error_domain_register(name, sizeof(extension), init_extension, copy_extension,
                                     clear_extension);
}

GQuark gp_error_quark(void) {
    static pthread_once_t registered = PTHREAD_ONCE_INIT;
    pthread_once(&registered, register_domain);
    return domain;
}

// The diagnostics that `error` was made from, or NULL if it has only a message.
static const GArray *list_of(const GError *error) {
    return error->domain == GP_ERROR ? extension_of(error)->diagnostics : NULL;
}

// How much of the message has been put in front of the diagnostics.
static size_t prefix_length(const GError *error) {
    return list_of(error) ? strlen(error->message) - extension_of(error)->rendered : 0;
}

// A new list of the diagnostics, without any prefix.
static GArray *copy_list(const GError *error) {
    GArray *copy = gp_diagnostics_new();
    const GArray *list = list_of(error);
    if (!list)
        gp_diagnostics_add(copy, PLUGIN_SEVERITY_ERROR, NULL, "%s", error->message);
    for (guint i = 0; list && i < list->len; i++)
        gp_diagnostics_append(copy, &g_array_index(list, plugin_diagnostic, i));
    return copy;
}

// Replaces the diagnostics of an error that is set, and keeps its status and its prefix.
static void replace_list(GError **error, GArray *list) {
    g_autoptr(GError) old = g_steal_pointer(error);
    g_autofree char *prefix = g_strndup(old->message, prefix_length(old));
    gp_fail_with(error, gp_error_status(old), list);
    g_prefix_error(error, "%s", prefix);
}

gboolean gp_fail_with(GError **error, plugin_status status, GArray *diagnostics) {
    g_autofree char *message = gp_diagnostics_render(diagnostics);
    GError *made = g_error_new_literal(GP_ERROR, (int)status, message);
    if (diagnostics->len)
        *extension_of(made) = (extension){g_array_ref(diagnostics), strlen(message)};
    g_propagate_error(error, made);
    return FALSE;
}

gboolean gp_fail(GError **error, plugin_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(GP_ERROR, (int)status, format, arguments));
    va_end(arguments);
    return FALSE;
}

gboolean gp_fail_at(GError **error, plugin_status status, const gp_location *location,
                    const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(GArray) list = gp_diagnostics_new();
    gp_diagnostics_add(list, PLUGIN_SEVERITY_ERROR, location, "%s", text);
    return gp_fail_with(error, status, list);
}

gboolean gp_fail_errno_in(GError **error, int number, const char *path, const char *text) {
    const gboolean absent = number == ENOENT || number == ENOTDIR;
    return gp_fail_at(error, absent ? PLUGIN_ERROR_NOT_FOUND : PLUGIN_ERROR_SYSTEM,
                      GP_IN_FILE(path), "%s: %s", text, g_strerror(number));
}

gboolean gp_fail_errno(GError **error, int number, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return gp_fail_errno_in(error, number, NULL, text);
}

void gp_error_note(GError **error, const gp_location *location, const char *format, ...) {
    if (!error || !*error)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(GArray) list = copy_list(*error);
    gp_diagnostics_add(list, PLUGIN_SEVERITY_NOTE, location, "%s", text);
    replace_list(error, list);
}

void gp_error_join(GError **error, const GError *other) {
    if (!error || !*error)
        return;
    g_autoptr(GArray) list = copy_list(*error);
    g_autoptr(GArray) others = gp_error_diagnostics(other);
    GP_EACH(const plugin_diagnostic, diagnostic, others)
        gp_diagnostics_append(list, diagnostic);
    replace_list(error, list);
}

char *gp_error_headline(const GError *error) {
    const GArray *list = list_of(error);
    if (!list)
        return g_strdup(error->message);
    GString *headline = g_string_new_len(error->message, (gssize)prefix_length(error));
    gp_diagnostic_render(headline, &g_array_index(list, plugin_diagnostic, 0));
    return g_string_free(headline, FALSE);
}

void gp_error_locate(GError **error, const gp_location *location) {
    if (!error || !*error)
        return;
    g_autoptr(GError) cause = g_steal_pointer(error);
    g_autofree char *headline = gp_error_headline(cause);
    g_autoptr(GArray) list = gp_diagnostics_new();
    gp_diagnostics_add(list, PLUGIN_SEVERITY_ERROR, location, "%s", headline);
    const GArray *rest = list_of(cause);
    for (guint i = 1; rest && i < rest->len; i++)
        gp_diagnostics_append(list, &g_array_index(rest, plugin_diagnostic, i));
    gp_fail_with(error, gp_error_status(cause), list);
}

gboolean gp_error_is_located(const GError *error) {
    const GArray *list = list_of(error);
    for (guint i = 0; list && i < list->len; i++) {
        const plugin_diagnostic *diagnostic = &g_array_index(list, plugin_diagnostic, i);
        if (diagnostic->file && diagnostic->severity == PLUGIN_SEVERITY_ERROR)
            return TRUE;
    }
    return FALSE;
}

GArray *gp_error_diagnostics(const GError *error) {
    GArray *list = copy_list(error);
    plugin_diagnostic *first = &g_array_index(list, plugin_diagnostic, 0);
    g_autofree char *text = (char *)first->message;
    first->message = g_strdup_printf("%.*s%s", (int)prefix_length(error), error->message, text);
    return list;
}

plugin_status gp_error_status(const GError *error) {
    if (!error)
        return PLUGIN_OK;
    return error->domain == GP_ERROR ? (plugin_status)error->code : PLUGIN_ERROR_SYSTEM;
}

plugin_error *gp_error_export(const GError *error) {
    plugin_error *made = g_new0(plugin_error, 1);
    made->status = gp_error_status(error);
    made->message = g_strchomp(g_utf8_make_valid(error->message, -1));
    made->diagnostics = gp_error_diagnostics(error);
    GP_EACH(plugin_diagnostic, diagnostic, made->diagnostics) {
        g_autofree char *file = (char *)diagnostic->file;
        g_autofree char *text = (char *)diagnostic->message;
        diagnostic->file = file ? g_utf8_make_valid(file, -1) : NULL;
        diagnostic->message = g_strchomp(g_utf8_make_valid(text, -1));
    }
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

// How many edits turn `a` into `b`, where swapping two neighbours counts as one.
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
