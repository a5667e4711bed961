#include "cli/log.h"

#include "base/escape.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

// Guarded by the lock of stderr.
static gboolean progress_is_shown;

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
    g_autofree char *safe = gp_escape(text, "\n    ");
    write_text("gpuplug: ", safe, FALSE);
}

void cli_log_diagnostics(const char *text) {
    g_autofree char *safe = gp_escape(text, "\n");
    write_text("", safe, FALSE);
}

static void show_progress(const plugin_event *event) {
    if (event->total < 2 || !isatty(STDERR_FILENO) || g_strcmp0(g_getenv("TERM"), "dumb") == 0)
        return;
    g_autofree char *text = g_strdup_printf("compiled %zu of %zu", event->done, event->total);
    write_text("", event->done < event->total ? text : "", TRUE);
}

void cli_log_event(const plugin_event *event) {
    if (event->kind == PLUGIN_EVENT_PROGRESS) {
        show_progress(event);
        return;
    }
    char *text = plugin_event_format(event);
    write_text("", text, FALSE);
    free(text);
}
