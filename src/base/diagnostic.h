// Places in files, and lists of diagnostics with their rendering in a compiler's form.
#ifndef GP_BASE_DIAGNOSTIC_H
#define GP_BASE_DIAGNOSTIC_H

#include <glib.h>
#include <gpuplug/error.h>

// Wherever a location is taken, NULL and one without a file both mean "nowhere in particular".
typedef struct gp_location {
    const char *file;
    unsigned line, column; // from 1; 0 if unknown
} gp_location;

// A whole file as a location, valid until the end of the enclosing block.
#define GP_IN_FILE(path) (&(const gp_location){.file = (path)})

// A copy that one g_free() releases with its file name; NULL for nowhere.
gp_location *gp_location_copy(const gp_location *location);

// An empty array of plugin_diagnostic, which owns their texts.
GArray *gp_diagnostics_new(void);

void gp_diagnostics_add(GArray *list, plugin_severity severity, const gp_location *location,
                        const char *format, ...) G_GNUC_PRINTF(4, 5);

// Adds a copy of `diagnostic`.
void gp_diagnostics_append(GArray *list, const plugin_diagnostic *diagnostic);

// Appends "file:line:column: severity: text", less the parts of the place that are unknown. An
// error that has no file is its text alone.
void gp_diagnostic_render(GString *out, const plugin_diagnostic *diagnostic);

// All of them, with newlines between them. The caller frees the result.
char *gp_diagnostics_render(const GArray *list);

#endif
