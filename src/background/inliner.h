// Builds, in the background, the generation in which the marked slots are inlined. Every other
// generation calls all slots through the table, so a change never waits for LTO.
#ifndef GP_BACKGROUND_INLINER_H
#define GP_BACKGROUND_INLINER_H

#include "transaction/runtime.h"

// Says that what was inlined, or found not to be inlinable, is out of date. Needs the lock.
void gp_inliner_restart(plugin_runtime *runtime);

// After `stopping` has been set.
void gp_inliner_stop(plugin_runtime *runtime);

#endif
