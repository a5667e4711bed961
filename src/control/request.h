// The commands of the control socket. docs/command-line.md describes them.
#ifndef GP_CONTROL_REQUEST_H
#define GP_CONTROL_REQUEST_H

#include "control/followers.h"
#include "control/number_list.h"

// What lasts from one of a client's requests to the next.
typedef struct gp_client {
    plugin_runtime *runtime;
    int pid;                // 0 if it is not known
    gp_number_list *values; // of the `run` requests that had "more"; may be NULL
    gp_event_queue *events; // once it has asked for them
} gp_client;

void gp_client_clear(gp_client *client);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gp_client, gp_client_clear)

// Carries out the request in `size` bytes of `text`, and returns its reply, good or bad, which the
// caller owns. Thread-safe; a change takes as long as its compile.
json_t *gp_request_answer(gp_client *client, const char *text, size_t size);

#endif
