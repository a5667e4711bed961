#include "cli/log.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

// Guarded by the lock of stderr.
static gboolean progress_is_shown;

static gboolean is_plain(gunichar character) {
    if (!g_unichar_validate(character))
        return FALSE;
    const GUnicodeType type = g_unichar_type(character);
    return character == '\t' || (type != G_UNICODE_CONTROL && type != G_UNICODE_LINE_SEPARATOR &&
                                 type != G_UNICODE_PARAGRAPH_SEPARATOR);
}

char *cli_escape(const char *text, const char *newline) {
    GString *safe = g_string_new(NULL);
    while (*text) {
        const gunichar character = g_utf8_get_char_validated(text, -1);
        if (character == '\n')
            g_string_append(safe, newline);
        else if (is_plain(character))
            g_string_append_unichar(safe, character);
        else
            g_string_append_printf(safe, "\\x%02x", (guchar)*text);
        text = is_plain(character) ? g_utf8_next_char(text) : text + 1;
    }
    return g_string_free(safe, FALSE);
}

static void write_text(const char *prefix, const char *text, gboolean is_progress) {
    flockfile(stderr);
    (void)fprintf(stderr, "%s%s%s%s", progress_is_shown ? ERASE_LINE : "", prefix, text,
                  is_progress ? "" : "\n");
    progress_is_shown = is_progress && *text;
    funlockfile(stderr);
}

void cli_log(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = cli_escape(text, "\n    ");
    write_text("gpuplug: ", safe, FALSE);
}

void cli_log_diagnostics(const char *text) {
    g_autofree char *safe = cli_escape(text, "\n");
    write_text("", safe, FALSE);
}

static void show_progress(const plugin_event *event) {
    if (event->total < 2 || !isatty(STDERR_FILENO) || g_strcmp0(g_getenv("TERM"), "dumb") == 0)
        return;
    g_autofree char *text = g_strdup_printf("compiled %zu of %zu", event->done, event->total);
    write_text("", event->done < event->total ? text : "", TRUE);
}

// What goes in front of an event's message. A warning has its word already, and so has an error in
// a file, after its place.
static const char *label_for(const plugin_event *event) {
    if (event->kind != PLUGIN_EVENT_ERROR)
        return event->kind == PLUGIN_EVENT_FAULT ? "fault: " : "";
    for (size_t i = 0; plugin_error_diagnostic(event->error, i); i++) {
        const plugin_diagnostic *diagnostic = plugin_error_diagnostic(event->error, i);
        if (diagnostic->file && diagnostic->severity == PLUGIN_SEVERITY_ERROR)
            return "";
    }
    return "error: ";
}

void cli_log_event(const plugin_event *event) {
    if (event->kind == PLUGIN_EVENT_PROGRESS) {
        show_progress(event);
        return;
    }
    cli_log("%s%s", label_for(event), event->message);
}
