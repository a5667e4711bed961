// The library's own threads.
#ifndef GP_BASE_THREAD_H
#define GP_BASE_THREAD_H

#include <glib.h>

// A thread that blocks signals, so that the program's handlers run on the program's threads. Those
// of a crash are left open, since they would otherwise end the process without its handler. NULL at
// a limit on threads or memory; `error` may be NULL.
GThread *gp_thread_new(const char *name, GThreadFunc function, void *data, GError **error);

// Whether the calling thread came from gp_thread_new(), and so is not one of the program's.
gboolean gp_thread_is_internal(void);

// Calls `function` for each index below `count`, on at most `threads` threads with the caller's
// among them, and returns when all are done. It makes do with the threads that it can start.
void gp_parallel(guint count, size_t threads, void (*function)(guint index, void *data),
                 void *data);

// Milliseconds since `start`, which came from g_get_monotonic_time().
double gp_ms_since(gint64 start);

#endif
