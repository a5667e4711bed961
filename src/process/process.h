// A helper program that the library starts and talks to.
#ifndef GP_PROCESS_PROCESS_H
#define GP_PROCESS_PROCESS_H

#include <glib.h>

// A helper program. It runs in a session of its own, so that a terminal's Ctrl-C does not reach it,
// and in a private directory, where "log" takes its output. For one thread at a time.
typedef struct gp_process gp_process;

// The path of the helper called `name`: beside the library or under gpuplug/ there, or else in
// $GPUPLUG_PROGRAM_DIR.
char *gp_process_locate(const char *name, GError **error);

gp_process *gp_process_start(const char *name, GError **error);

// Kills it, with its children, and removes its directory. Accepts NULL.
void gp_process_free(gp_process *process);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gp_process, gp_process_free)

// FALSE once a cleaner of temporary files has been at its directory. What it has done since is not
// to be trusted, and is worth trying in a new process, up to GP_PROCESS_ATTEMPTS times in all.
gboolean gp_process_has_files(const gp_process *process);
enum { GP_PROCESS_ATTEMPTS = 3 };

// Whether it can take a request from this process.
gboolean gp_process_alive(const gp_process *process);

// Sends `request` and returns the reply to it; for NULL, returns the greeting. If the process
// passes `milliseconds` or `bytes` of memory (0 for any) the error is PLUGIN_ERROR_LIMIT, if the
// system refuses it a thread PLUGIN_ERROR_SYSTEM, and if it dies or answers another request
// PLUGIN_ERROR_TOOLCHAIN; it is then of no more use. The message lacks a subject: "took more than".
GVariant *gp_process_call(gp_process *process, GVariant *request, size_t milliseconds, size_t bytes,
                          GError **error);

// The text of such a log, or "" if `fd` cannot be read.
char *gp_process_read_log(int fd);

// A wait status in words: "died (Killed)" or "exited with status 1".
char *gp_describe_ending(int status);

#endif
