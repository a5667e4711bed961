// GPUPLUG_WATCH, GPUPLUG_SOCKET and GPUPLUG_STATE, for a program whose source knows nothing of
// gpuplug. The log goes to standard error: as GPUPLUG_LOG says, or else if one of them is set.
#ifndef GP_CUDART_ENVIRONMENT_H
#define GP_CUDART_ENVIRONMENT_H

#include <gpuplug/control.h>
#include <gpuplug/runtime.h>

// Restores the state in `directory`, or else in the one that the environment names, if any. The
// first GPU has that itself, and each other has its ordinal after a dot.
plugin_status gp_cudart_restore_state(plugin_runtime *runtime, const char *directory, int ordinal,
                                      plugin_error **error);

// Starts what the other variables ask for, and logs what fails. Returns the socket, if any: the
// first device to start has the one that is named, and each other has its ordinal after a dot.
// Calls must not overlap.
plugin_control *gp_cudart_follow_environment(plugin_runtime *runtime, int ordinal);

void gp_cudart_log_event(const plugin_event *event);
void gp_cudart_log_error(const char *message);

// False under GPUPLUG_INLINE=0.
bool gp_cudart_wants_inlining(void);

#endif
