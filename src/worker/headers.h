// Stands between NVRTC and users' headers. NVRTC has no call that lists what it read, refuses a
// byte order mark, and would block on a FIFO; it opens every header with fopen(), which this
// replaces.
#ifndef GP_WORKER_HEADERS_H
#define GP_WORKER_HEADERS_H

#include <glib.h>

typedef struct gp_headers {
    size_t size_limit, depth_limit;
    char *home;     // the working directory and a slash: NVRTC 13.2 puts it before relative paths
    GArray *inputs; // of gp_input: users' files that were read, or looked for in vain
    guint prefix_inputs; // how many of them there were when a precompiled header was written
    gboolean saw_ours;   // proof that this NVRTC does open its headers here
    GError *error;       // the first header that was refused
    GHashTable *texts;   // by path: one compile sees one version of each file
    GPtrArray *nesting;  // the texts that are being read, innermost last
} gp_headers;

// Watches until gp_headers_stop(). Only NVRTC may run in between: GLib calls fopen() with locks
// held that reading a header needs.
void gp_headers_begin(gp_headers *headers, size_t size_limit, size_t depth_limit);
void gp_headers_stop(void);

// Frees what `headers` holds.
void gp_headers_end(gp_headers *headers);

#endif
