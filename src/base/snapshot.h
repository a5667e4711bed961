// A public struct that owns all that it points to, and is freed in one call.
#ifndef GP_BASE_SNAPSHOT_H
#define GP_BASE_SNAPSHOT_H

#include <glib.h>
#include <gpuplug/common.h>

// A zeroed struct of `size` bytes, which the other functions take as `snapshot`.
void *gp_snapshot_new(size_t size);
void gp_snapshot_free(void *snapshot); // accepts NULL

// Takes memory from g_malloc(), and returns it.
void *gp_snapshot_own(void *snapshot, void *memory);

// A copy as valid UTF-8; NULL stays NULL.
const char *gp_snapshot_text(void *snapshot, const char *text);

// A list of pairs under construction, and its end.
GArray *gp_snapshot_pairs_new(void);
void gp_snapshot_add_pair(void *snapshot, GArray *pairs, const char *name, const char *value);
const plugin_pair *gp_snapshot_pairs(void *snapshot, GArray *pairs);

#endif
