// Errors travel inside the library as GErrors whose code is a plugin_status and whose message is in
// a compiler's form: one diagnostic to a line, "file:line:column: error: text" where the place is
// known, with indented lines continuing the one before.
#ifndef GP_BASE_ERROR_H
#define GP_BASE_ERROR_H

#include <glib.h>
#include <gpuplug/error.h>

#define GP_ERROR (gp_error_quark())
GQuark gp_error_quark(void);

// Sets `error` and returns FALSE.
gboolean gp_fail(GError **error, plugin_status status, const char *format, ...) G_GNUC_PRINTF(3, 4);

// The same for a failed system call: the text, then the description of `number`.
gboolean gp_fail_errno(GError **error, int number, const char *format, ...) G_GNUC_PRINTF(3, 4);

// Adds a line to an error that is set. Accepts a NULL `error`.
void gp_error_append(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Errors of GLib's own domains count as PLUGIN_ERROR_SYSTEM.
plugin_status gp_error_status(const GError *error);

// The public form of an error, for the caller to free.
plugin_error *gp_error_export(const GError *error);

// One that can be handed out any number of times, since plugin_error_free() leaves it alone.
plugin_error *gp_error_permanent(plugin_status status, const char *message);

// Ends a public function: takes `failure`, which is NULL on success, and returns its status.
plugin_status gp_finish(GError *failure, plugin_error **error);

// For the start of a public function: returns PLUGIN_ERROR_ARGUMENT unless `condition` holds.
#define GP_REQUIRE(condition, error)                                                               \
    do {                                                                                           \
        if (G_UNLIKELY(!(condition)))                                                              \
            return gp_finish(                                                                      \
                g_error_new(GP_ERROR, PLUGIN_ERROR_ARGUMENT, "%s needs %s", __func__, #condition), \
                error);                                                                            \
    } while (0)

// "; did you mean 'x'?" for the candidate that `word` is a likely misspelling of, or else "".
// `candidates` ends at NULL. The caller frees the result.
char *gp_suggest(const char *word, const char *const *candidates);

#endif
