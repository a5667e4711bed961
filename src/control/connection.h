// One client of the control socket: lines in, lines out, each within a size and a time.
#ifndef GP_CONTROL_CONNECTION_H
#define GP_CONTROL_CONNECTION_H

#include <gpuplug/error.h>

enum { GP_REQUEST_BYTES = 1 << 20 };

typedef struct gp_connection {
    plugin_runtime *runtime;
    int fd;
    int stop_fd;     // polls readable once no further request should be begun; -1 for never
    int patience_ms; // for a whole request to arrive, and for a whole reply to be taken
} gp_connection;

// Answers requests until the client leaves, is too slow or sends too much. It does not close `fd`.
void gp_connection_serve(const gp_connection *connection);

// Tells a client why it will not be served, without waiting for it.
void gp_connection_refuse(int fd, plugin_status status, const char *reason);

#endif
