// Tells whether linking has changed a module's code, as it does where it takes another module's
// definition of a name for this one's.
#ifndef GP_TOOLCHAIN_PTX_DIFFERENCE_H
#define GP_TOOLCHAIN_PTX_DIFFERENCE_H

#include "base/diagnostic.h"

typedef struct gp_ptx_difference {
    gboolean differs;
    gp_location *before, *after; // in the source; NULL where there is no line information
} gp_ptx_difference;

// Compares what `before` defines for other code, and all that this uses, with its namesakes in
// `after`. Pins are left out, since they are meant to be replaced.
gp_ptx_difference gp_ptx_find_difference(const char *before, const char *after);

void gp_ptx_difference_clear(gp_ptx_difference *difference);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gp_ptx_difference, gp_ptx_difference_clear)

#endif
