// The commands of the control socket. docs/command-line.md describes them.
#ifndef GP_CONTROL_REQUEST_H
#define GP_CONTROL_REQUEST_H

#include "control/reply.h"

// Carries out the request in `size` bytes of `text`, and returns its reply, good or bad, which the
// caller owns. Thread-safe; a change takes as long as its compile.
json_t *gp_request_answer(plugin_runtime *runtime, const char *text, size_t size);

#endif
