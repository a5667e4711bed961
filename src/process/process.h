// A helper program that the library starts and talks to.
#ifndef GP_PROCESS_PROCESS_H
#define GP_PROCESS_PROCESS_H

#include <glib.h>

// It runs in a session of its own, so that a terminal's Ctrl-C does not reach it, and in a private
// directory, where "log" takes its output. For one thread at a time.
typedef struct gp_process gp_process;

// The path of the helper called `name`: beside the library or under gpuplug/ there, or else in
// $GPUPLUG_PROGRAM_DIR.
char *gp_process_locate(const char *name, GError **error);

gp_process *gp_process_start(const char *name, GError **error);

// Kills it, with its children, and removes its directory. Accepts NULL.
void gp_process_free(gp_process *process);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gp_process, gp_process_free)

gboolean gp_process_alive(const gp_process *process);

// Sends `request`, unless that is NULL, and returns the next message. If the process passes
// `milliseconds` or `bytes` of memory (0 for any) the error is PLUGIN_ERROR_LIMIT, and if it dies
// PLUGIN_ERROR_TOOLCHAIN; it is then of no more use. The message lacks a subject: "took more than".
GVariant *gp_process_call(gp_process *process, GVariant *request, size_t milliseconds, size_t bytes,
                          GError **error);

// The text of such a log, or "".
char *gp_process_read_log(const char *path);

#endif
