// The disk cache of compiled code, shared by threads and processes. Nothing here can fail a load:
// whatever goes wrong is a miss.
#ifndef GP_TOOLCHAIN_CACHE_H
#define GP_TOOLCHAIN_CACHE_H

#include "base/file.h"

#include <gpuplug/runtime.h>

typedef struct gp_cache gp_cache;

// `chosen`, or else the default; "" if the cache is turned off.
char *gp_cache_directory(const char *chosen);

// Never NULL. If the directory cannot be trusted, `problem` says why and the cache stores nothing.
gp_cache *gp_cache_new(const char *chosen, const plugin_limits *limits, GError **problem);
void gp_cache_free(gp_cache *cache);

// Makes the message to store. One with "transient" set is returned without being stored.
typedef GVariant *(*gp_cache_maker)(void *data, GError **error);

// The message stored under `key`, provided that all of its "inputs" are unchanged. Otherwise one
// process calls `make` while the others wait for its result. `hit` may be NULL.
GVariant *gp_cache_get(gp_cache *cache, const gp_digest *key, gp_cache_maker make, void *data,
                       gboolean *hit, GError **error);

// Drops the entries used longest ago if enough has been stored to matter.
void gp_cache_trim(gp_cache *cache);

// Removes the entries used longest ago until `keep_bytes` are left, and stores what is left.
// A directory that does not exist is an empty cache.
gboolean gp_cache_sweep(const char *directory, size_t keep_bytes, size_t *entries, size_t *bytes,
                        GError **error);

// Fails if someone else could plant code in the directory.
gboolean gp_cache_trusted(const char *directory, GError **error);

// What nvcc's result depends on beside its inputs: the host's compiler, some of the environment,
// and the sizes and dates of the system's `headers`. An entry with a "system_stamp" holds only
// while that of its "system_headers" is the same.
gp_digest gp_system_stamp(const char *const *headers);

#endif
