// Errors travel inside the library as GErrors whose code is a plugin_status. Each carries a list of
// diagnostics, from which its message is rendered; nothing reads the message back. They survive
// g_error_copy(), and what g_prefix_error() adds goes in front of the first one's text.
#ifndef GP_BASE_ERROR_H
#define GP_BASE_ERROR_H

#include "base/diagnostic.h"

#include <glib.h>
#include <gpuplug/error.h>

#define GP_ERROR (gp_error_quark())
GQuark gp_error_quark(void);

// Sets `error` to one diagnostic, which concerns no file, and returns FALSE.
gboolean gp_fail(GError **error, plugin_status status, const char *format, ...) G_GNUC_PRINTF(3, 4);

// The same at a place in a file.
gboolean gp_fail_at(GError **error, plugin_status status, const gp_location *location,
                    const char *format, ...) G_GNUC_PRINTF(4, 5);

// The same for a list from gp_diagnostics_new(), which may not be changed afterwards.
gboolean gp_fail_with(GError **error, plugin_status status, GArray *diagnostics);

// The same for a failed system call: the text, then the description of `number`.
gboolean gp_fail_errno(GError **error, int number, const char *format, ...) G_GNUC_PRINTF(3, 4);
gboolean gp_fail_errno_in(GError **error, int number, const char *path, const char *text);

// The next three do nothing unless `error` is set, and accept NULL for it.

// Adds a note.
void gp_error_note(GError **error, const gp_location *location, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

// Adds the diagnostics of `other`.
void gp_error_join(GError **error, const GError *other);

// Puts the first diagnostic at `location`. A place that it had becomes part of its text.
void gp_error_locate(GError **error, const gp_location *location);

// Whether any of the diagnostics is an error in a file.
gboolean gp_error_is_located(const GError *error);

// A copy of the diagnostics, of which there is at least one, for the caller to free.
GArray *gp_error_diagnostics(const GError *error);

// The message as far as the end of the first diagnostic, for the caller to free.
char *gp_error_headline(const GError *error);

// Errors of GLib's own domains count as PLUGIN_ERROR_SYSTEM.
plugin_status gp_error_status(const GError *error);

// The public form of an error, for the caller to free.
plugin_error *gp_error_export(const GError *error);

// An error that can be handed out any number of times, since plugin_error_free() leaves it alone.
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
