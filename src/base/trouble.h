// Something that is wrong with a watched path for as long as it lasts.
#ifndef GP_BASE_TROUBLE_H
#define GP_BASE_TROUBLE_H

#include <glib.h>

typedef struct gp_trouble {
    char *path;
    char *message;
    gboolean missing; // it has gone; otherwise it cannot be used
    gint64 time;      // since when, in microseconds since 1970
} gp_trouble;

static inline void gp_trouble_free(void *data) {
    gp_trouble *trouble = data;
    g_free(trouble->path);
    g_free(trouble->message);
    g_free(trouble);
}

#endif
