// What a catalog has offered, as entries for a state directory, so that after a restart it offers
// only what has changed since.
#ifndef GP_CATALOG_MEMORY_H
#define GP_CATALOG_MEMORY_H

#include "catalog/compare.h"

#include <jansson.h>

// The key of the entry for an absolute path, with which its sources' keys start too.
char *gp_memory_key(const char *path);

// The entries that change if `comparison` is committed, less its changes that have errors. A null
// one is to go. `manifest` is the text of its plan, or NULL.
json_t *gp_memory_write(const char *path, gp_path_kind kind, const char *manifest,
                        const gp_comparison *comparison);

// Adds the gp_sources among `entries` to `sources`, and stores the rest. `manifest` is for the
// caller to free. FALSE if they have nothing on `path`.
gboolean gp_memory_read(json_t *entries, const char *path, size_t size_limit, GHashTable *sources,
                        gp_path_kind *kind, char **manifest);

#endif
