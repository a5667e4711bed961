// The start and the end of a runtime's use of a state directory.
#ifndef GP_LIVE_DURABLE_H
#define GP_LIVE_DURABLE_H

#include "transaction/runtime.h"

// As plugin_restore_state(). `error` may not be NULL.
gboolean gp_restore_state(plugin_runtime *runtime, const char *directory, GError **error);

// Records what plugin_bind() and plugin_set() have changed since the last commit, once the runtime
// has been told to stop.
void gp_record_at_end(plugin_runtime *runtime);

// As plugin_note_fault(); `runtime` is a plugin_runtime.
void gp_note_fault(void *runtime);

#endif
