// Builds, in the background, the generation in which the marked slots are inlined. Every other
// generation calls all slots through the table, so a change never waits for LTO.
#ifndef GP_RUNTIME_PROMOTER_H
#define GP_RUNTIME_PROMOTER_H

#include "runtime/runtime.h"

// Says that what was inlined, or found not to be inlinable, is out of date. Needs the lock.
void gp_promoter_restart(plugin_runtime *runtime);

// After `stopping` has been set.
void gp_promoter_stop(plugin_runtime *runtime);

#endif
