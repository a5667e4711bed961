// The inliner thread: it builds and submits the form of the live code in which the marked slots are
// inlined. Every other generation calls all slots through the table, so no change waits for LTO.
#ifndef GP_BACKGROUND_INLINER_H
#define GP_BACKGROUND_INLINER_H

#include "transaction/runtime.h"

typedef struct gp_inliner gp_inliner;

// Subscribes to the runtime. The thread starts when the first slot is marked.
gp_inliner *gp_inliner_new(plugin_runtime *runtime);

// The first waits for the inlining thread, after gp_runtime_stop(). Transactions may still end
// between that and the second. Both accept NULL.
void gp_inliner_join(gp_inliner *inliner);
void gp_inliner_free(gp_inliner *inliner);

// As plugin_wait_inlined().
gboolean gp_inliner_wait(gp_inliner *inliner, GError **error);

#endif
