// Ranges for profilers, in the NVTX domain "gpuplug". They cost nothing unless one is attached.
#ifndef GP_BASE_TRACE_H
#define GP_BASE_TRACE_H

#include <glib.h>

typedef gboolean gp_trace;

// A range on this thread, named `what` and then `subject`, which may be NULL.
gp_trace gp_trace_begin(const char *what, const char *subject);
void gp_trace_end(const gp_trace *range);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gp_trace, gp_trace_end)

// Lasts to the end of the scope.
#define GP_TRACE_SCOPE(what, subject) g_auto(gp_trace) traced = gp_trace_begin(what, subject)

#endif
