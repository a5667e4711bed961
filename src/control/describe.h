// What a runtime holds, as replies. docs/command-line.md lists their members.
#ifndef GP_CONTROL_DESCRIBE_H
#define GP_CONTROL_DESCRIBE_H

#include "control/reply.h"

// The live slots: all, or those of `interface`.
json_t *gp_describe_slots(plugin_runtime *runtime, const char *interface, json_t **failure);

// The runtime's state, its plugins, and its named slots and instances. It works after a fault too.
json_t *gp_describe_runtime(plugin_runtime *runtime);

// What is wrong with it, if anything.
json_t *gp_describe_health(plugin_runtime *runtime);
const char *gp_problem_name(plugin_problem_kind kind);

// The versions that are kept of a plugin.
json_t *gp_describe_history(plugin_runtime *runtime, const char *name, json_t **failure);

#endif
