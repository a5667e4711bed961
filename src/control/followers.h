// A runtime's events on their way to one client, so that whoever sends one never waits for it.
#ifndef GP_CONTROL_FOLLOWERS_H
#define GP_CONTROL_FOLLOWERS_H

#include "control/reply.h"

typedef struct gp_event_queue gp_event_queue;

// It gets every event from now on, apart from progress.
gp_event_queue *gp_event_queue_new(plugin_runtime *runtime, json_t **failure);
void gp_event_queue_free(gp_event_queue *queue);

// Polls readable while there is something to take.
int gp_event_queue_fd(const gp_event_queue *queue);

// The lines so far, for the caller to free. `overflowed` is whether any that followed were lost.
char *gp_event_queue_take(gp_event_queue *queue, gboolean *overflowed);

#endif
