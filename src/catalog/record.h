// The inside of a catalog, for catalog.c and outcome.c.
#ifndef GP_CATALOG_RECORD_H
#define GP_CATALOG_RECORD_H

#include "catalog/catalog.h"
#include "catalog/compare.h"

// A version of the manifest that is not in force.
typedef struct gp_edit {
    gp_digest version; // empty if there is none
    char *text;
    GError *failure; // of its latest offer
    gp_plan *plan;   // NULL if it does not parse
    GError *problem; // why it cannot be offered
    GArray *blamed;  // of gp_input; if set, it waits for one of these to change, or for `retry`
    gp_retry retry;
    GHashTable *reported; // a key -> how that load failed in an earlier attempt; may be NULL
    GHashTable *names;    // of its sources, once it has been offered
} gp_edit;

struct gp_catalog {
    char *path;
    gp_path_kind kind;
    plugin_load_options *options;
    gboolean keep_removed;
    plugin_limits limits;
    gp_notifier *notifier;
    gp_files *files;

    gp_plan *plan;     // in force
    gp_digest version; // of the manifest that gave it
    char *text;        // likewise
    GHashTable *names; // of its sources, as of the last batch; NULL before the first
    gp_edit edit;
    GHashTable *sources; // key -> gp_watched_source
    GHashTable *told;    // the keys of the last scan's notices
    GPtrArray *missing;  // as of the last scan that counted; shared with batches, so never altered
    gboolean started, resumed;
    gp_retry_poll retries; // of the last scan
    unsigned discards;
};

// Gives `field` a reference to `inputs`, which may be NULL, in place of the one it has.
void gp_replace_inputs(GArray **field, GArray *inputs);

void gp_edit_forget_attempts(gp_edit *e);
void gp_edit_clear(gp_edit *e);

#endif
