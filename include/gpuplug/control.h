// The socket that `gpuplug ctl` talks to. The rules in plugin.h apply.
#ifndef GPUPLUG_CONTROL_H
#define GPUPLUG_CONTROL_H

#include <gpuplug/error.h>

typedef struct plugin_control plugin_control;

// Answers requests on a Unix socket at `path`, for the process's owner only, from threads of its
// own. A stale socket is replaced; a live one, or any other file, is refused. The caller closes it
// before destroying the runtime.
PLUGIN_API plugin_status plugin_control_open(plugin_runtime *runtime, const char *path,
                                             plugin_control **control, plugin_error **error);

// Finishes the request in hand, removes the socket and frees `control`. Accepts NULL.
PLUGIN_API void plugin_control_close(plugin_control *control);

#endif
