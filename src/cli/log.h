// What goes to standard error. Thread-safe.
#ifndef GP_CLI_LOG_H
#define GP_CLI_LOG_H

#include <glib.h>
#include <gpuplug/adapter.h>

// Writes one entry of the log. Only its first line starts with "gpuplug: ", and the others are
// indented, so no text in it can pass for an entry of its own.
void cli_log(const char *format, ...) G_GNUC_PRINTF(1, 2);

// A compiler's diagnostics, which start at the margin, where editors look for them.
void cli_log_diagnostics(const char *text);

// An entry for the event; or for progress, a line that a terminal shows until the next entry.
void cli_log_event(const plugin_event *event);

#endif
