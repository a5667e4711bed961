#include "base/diagnostic.h"

#include <string.h>

gp_location *gp_location_copy(const gp_location *location) {
    if (!location || !location->file)
        return NULL;
    const size_t size = strlen(location->file) + 1;
    gp_location *copy = g_malloc(sizeof *copy + size);
    *copy = (gp_location){memcpy(copy + 1, location->file, size), location->line, location->column};
    return copy;
}

static void clear_diagnostic(void *data) {
    const plugin_diagnostic *diagnostic = data;
    g_free((char *)diagnostic->file);
    g_free((char *)diagnostic->message);
}

GArray *gp_diagnostics_new(void) {
    GArray *list = g_array_new(FALSE, FALSE, sizeof(plugin_diagnostic));
    g_array_set_clear_func(list, clear_diagnostic);
    return list;
}

void gp_diagnostics_append(GArray *list, const plugin_diagnostic *diagnostic) {
    plugin_diagnostic copy = *diagnostic;
    copy.file = g_strdup(diagnostic->file);
    copy.message = g_strdup(diagnostic->message);
    copy.line = copy.file ? copy.line : 0;
    copy.column = copy.line ? copy.column : 0;
    g_array_append_val(list, copy);
}

void gp_diagnostics_add(GArray *list, plugin_severity severity, const gp_location *location,
                        const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const gp_location at = location ? *location : (gp_location){0};
    gp_diagnostics_append(list, &(plugin_diagnostic){severity, at.file, at.line, at.column, text});
}

void gp_diagnostic_render(GString *out, const plugin_diagnostic *diagnostic) {
    if (diagnostic->file) {
        g_string_append(out, diagnostic->file);
        if (diagnostic->line)
            g_string_append_printf(out, ":%u", diagnostic->line);
        if (diagnostic->column)
            g_string_append_printf(out, ":%u", diagnostic->column);
        g_string_append(out, ": ");
    }
    if (diagnostic->severity == PLUGIN_SEVERITY_WARNING)
        g_string_append(out, "warning: ");
    else if (diagnostic->severity == PLUGIN_SEVERITY_NOTE)
        g_string_append(out, "note: ");
    else if (diagnostic->file)
        g_string_append(out, "error: ");
    g_string_append(out, diagnostic->message);
}

char *gp_diagnostics_render(const GArray *list) {
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < list->len; i++) {
        g_string_append(out, i ? "\n" : "");
        gp_diagnostic_render(out, &g_array_index(list, plugin_diagnostic, i));
    }
    return g_string_free(out, FALSE);
}
