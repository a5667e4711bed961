// The other end of process/process.h, for gpuplug-worker and gpuplug-trial.
#ifndef GP_PROCESS_HELPER_H
#define GP_PROCESS_HELPER_H

#include <glib.h>

// For the start of a helper's main(): enters the directory, and ends the process as soon as the
// program that started it has gone.
void gp_helper_init(int argc, char **argv);

// Waits for the next request. If there can be none, it cleans up and ends the process.
GVariant *gp_helper_receive(void);

// Answers the request that was received last; before the first, it sends a greeting.
void gp_helper_reply(GVariant *reply);

// What it has printed since the last call.
char *gp_helper_take_output(void);

#endif
