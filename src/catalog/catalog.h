// Files -> changes. Reads a manifest, a directory or a lone plugin once, or follows one.
#ifndef GP_CATALOG_CATALOG_H
#define GP_CATALOG_CATALOG_H

#include "base/change.h"

#include <gpuplug/runtime.h>
#include <gpuplug/watch.h>
#include <jansson.h>

// Appends what plugin_transaction_load_path() adds. None of it is optional. On failure `changes` is
// as it was.
gboolean gp_catalog_read_path(const char *path, const plugin_load_options *options,
                              const plugin_limits *limits, GPtrArray *changes, GError **error);

// The same for plugin_transaction_load_manifest().
gboolean gp_catalog_read_manifest(const char *text, const char *directory,
                                  const plugin_limits *limits, GPtrArray *changes, GError **error);

// The same for a manifest that no user has seen, so that neither errors nor changes point into it.
gboolean gp_catalog_read_generated(const char *text, const plugin_limits *limits,
                                   GPtrArray *changes, GError **error);

// One watched path, and all that it leads to. For one thread at a time.
typedef struct gp_catalog gp_catalog;

// How the files differ from what they were when the last batch ended.
typedef struct gp_batch {
    GPtrArray *changes;  // of gp_change; may be empty
    GPtrArray *problems; // of GError: a manifest or a file that cannot be read, each reported once
    GPtrArray *vanished; // of char *: paths that have newly gone while their plugins keep serving
    GPtrArray *missing;  // of char *: the names of all plugins that serve without their files
    GPtrArray *troubles; // of gp_trouble, undated: all that is wrong now; NULL if that is not known
    plugin_status reported; // how all of it failed before, if it is a retry
    GError *failure;        // for the caller to set if all of it fails; freed with the batch
    void *next;             // the catalog's own
} gp_batch;

typedef enum gp_outcome {
    GP_OUTCOME_COMMITTED,  // live, apart from the optional changes that have an error
    GP_OUTCOME_FAILED,     // none of it is live; the change to blame, if any, has an error
    GP_OUTCOME_DROPPED,    // the program declined it: do not offer these contents again
    GP_OUTCOME_SUPERSEDED, // it was never decided: offer it again, less the changes with errors
} gp_outcome;

// `rescan_ms` is as in plugin_runtime_options. It fails if `path` does not exist, unless `memory`,
// which may be NULL, has gp_catalog_remember()'s entries for the path. It then goes on from those,
// and the first batch holds only what has changed since.
gp_catalog *gp_catalog_new(const char *path, const plugin_watch_options *options,
                           const plugin_limits *limits, unsigned rescan_ms, json_t *memory,
                           GError **error);
gboolean gp_catalog_is_resumed(const gp_catalog *catalog);

// What all keys of those entries start with, for the caller to free.
char *gp_catalog_memory_key(const char *path);

// The entries that change if the batch is committed, or that go if they are null. Another thread
// may call it while the batch is out.
json_t *gp_catalog_remember(const gp_catalog *catalog, const gp_batch *batch);

// Absolute.
const char *gp_catalog_path(const gp_catalog *catalog);

void gp_catalog_free(gp_catalog *catalog);

// Polls readable when gp_catalog_due() has something to do.
int gp_catalog_fd(const gp_catalog *catalog);

// Takes in notifications and timers without blocking. TRUE once it is time for a rescan: something
// may have changed, and the writers have gone quiet.
gboolean gp_catalog_due(gp_catalog *catalog);

// Makes a rescan due.
void gp_catalog_wake(gp_catalog *catalog);

// Says that the runtime's plugins or bindings have changed, so that what did not fit with them is
// offered again.
void gp_catalog_runtime_changed(gp_catalog *catalog);

// Whether gp_catalog_runtime_changed() would make a rescan due. Until then, calls of it may be
// saved up and made as one.
gboolean gp_catalog_awaits_runtime_change(const gp_catalog *catalog);

// Compares the files with what they were when the last batch ended. The first batch holds
// everything; in it, a manifest or a lone file that cannot be read sets `error` and gives NULL. One
// batch is out at a time.
gp_batch *gp_catalog_rescan(gp_catalog *catalog, GError **error);

// Records the batch's `failure` and the errors that preparing left in its changes, and frees it.
void gp_catalog_end_batch(gp_catalog *catalog, gp_batch *batch, gp_outcome outcome);

// Whether the files still ask for a source of this name, loaded or not, as of the last batch that
// ended. A source in an edit that has failed counts.
gboolean gp_catalog_wants(const gp_catalog *catalog, const char *name);

// Whether the latest offer of that source has failed, or an edit of the manifest is not in force.
gboolean gp_catalog_is_failing(const gp_catalog *catalog, const char *name);

#endif
