// GPUPLUG_WATCH and GPUPLUG_SOCKET, for a program whose source knows nothing of gpuplug. The log
// goes to standard error: if one of them is set, unless GPUPLUG_LOG is, which then decides.
#ifndef GP_CUDART_ENVIRONMENT_H
#define GP_CUDART_ENVIRONMENT_H

#include <gpuplug/control.h>
#include <gpuplug/runtime.h>

// Starts what the variables ask for, and logs what fails. Returns the socket, if any: the first
// device to start has the one that is named, and each other has its ordinal after a dot. Calls must
// not overlap.
plugin_control *gp_cudart_follow_environment(plugin_runtime *runtime, int ordinal);

void gp_cudart_log_event(const plugin_event *event);
void gp_cudart_log_error(const char *message);

// False under GPUPLUG_INLINE=0.
bool gp_cudart_wants_inlining(void);

#endif
