// This worker's precompiled headers. NVRTC would reuse one after a header in it was edited, and
// processes that share a directory race, so each has a private directory and a list of its inputs.
#ifndef GP_WORKER_PRECOMPILED_H
#define GP_WORKER_PRECOMPILED_H

#include "base/file.h"

typedef struct gp_precompiled {
    gp_digest key;  // also its directory
    GArray *inputs; // of gp_input; NULL until NVRTC has written it
} gp_precompiled;

// The one for `key`, emptied if its inputs have changed. Valid until the next call.
gp_precompiled *gp_precompiled_for(gp_digest key, size_t size_limit);

#endif
