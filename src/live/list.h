// The list of slots.
#ifndef GP_LIVE_LIST_H
#define GP_LIVE_LIST_H

#include "transaction/runtime.h"

// As plugin_list(); a snapshot. `error` may not be NULL.
plugin_slot_list *gp_list_slots(plugin_runtime *runtime, const char *interface, GError **error);

#endif
