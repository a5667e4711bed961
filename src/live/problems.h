// What is wrong with a runtime now.
#ifndef GP_LIVE_PROBLEMS_H
#define GP_LIVE_PROBLEMS_H

#include "transaction/runtime.h"

// Gives a snapshot its `problems`. It takes the runtime's lock.
void gp_list_problems(plugin_runtime *runtime, plugin_report *report);

#endif
