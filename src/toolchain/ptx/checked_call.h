// Writes the PTX that replaces a call through a pointer. runtime_kernels/pointers.h says what the
// pointer may be.
#ifndef GP_TOOLCHAIN_PTX_CHECKED_CALL_H
#define GP_TOOLCHAIN_PTX_CHECKED_CALL_H

#include "toolchain/ptx/indirect_call.h"

// What all the checked calls of one module share.
typedef struct gp_checked_calls {
    GString *declarations; // to go before the first function; empty if there is no call
    GHashTable *stand_ins; // numbers by prototype
    guint count;
} gp_checked_calls;

gp_checked_calls gp_checked_calls_new(void);
void gp_checked_calls_clear(gp_checked_calls *calls);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gp_checked_calls, gp_checked_calls_clear)

// Appends the look-up and the call. `before` and `after` are the text of those statements of it.
gboolean gp_write_checked_call(gp_checked_calls *calls, GString *out, const gp_indirect_call *call,
                               const char *before, const char *after, GError **error);

#endif
