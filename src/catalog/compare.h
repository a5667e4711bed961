// One comparison of a plan and its files with what the runtime was last offered.
#ifndef GP_CATALOG_COMPARE_H
#define GP_CATALOG_COMPARE_H

#include "catalog/files.h"
#include "catalog/plan.h"
#include "catalog/retry.h"

typedef enum gp_removal {
    GP_REMOVAL_NONE,
    GP_REMOVAL_REFUSED,  // by the runtime, which may think otherwise later
    GP_REMOVAL_DECLINED, // by the program
} gp_removal;

// What is remembered of one plugin, or one part of the dispatcher.
typedef struct gp_watched_source {
    char *name;
    char *path;
    gboolean live; // some version of it was committed
    // The last offer, whatever came of it.
    gp_digest content, settings;
    GArray *inputs;
    GError *failure;
    gp_retry retry;
    // Of the live version.
    GArray *live_inputs;
    plugin_pair *variables;

    gp_removal removal;
    gp_retry removal_retry;
} gp_watched_source;

// What a catalog knows a source by. `path` may be NULL.
static inline char *gp_source_key(gboolean dispatcher, const char *name, const char *path) {
    return g_strconcat(dispatcher ? "d" : "p", name, path, NULL);
}

// A load, or an unload, in a comparison's changes.
typedef struct gp_offer {
    gp_change *change;
    char *key; // of its gp_watched_source
    gp_digest content, settings;
    gp_digest file;      // of a dispatcher's file, from before it is compiled
    GArray *seen;        // of gp_input: the source's known headers as they are now
    gboolean from_entry; // its content is what the manifest says, and not a followed file
    gp_retry retry;      // the earlier failures, if it is offered again for no edit of its own
} gp_offer;

// Something to tell once, for as long as it stays true.
typedef struct gp_notice {
    char *key;
    char *path;
    GError *problem; // NULL if the path has gone
} gp_notice;

typedef struct gp_comparison {
    gp_files *files;
    GHashTable *sources; // key -> gp_watched_source
    gp_plan *plan;
    const gp_plan *previous; // the plan in force if `plan` is an edit of it, or else NULL
    size_t source_bytes;
    gp_retry_poll retries; // the comparison adds to it
    gboolean retrying;     // whether to offer the retries that are due
    gboolean keep_removed; // for every file
    gboolean lone;         // the plan is one plugin, which goes with its file

    GPtrArray *changes;
    GPtrArray *offers;
    GPtrArray *notices;
    GPtrArray *missing;
    GHashTable *wanted; // key -> the options that the plan has for it, or NULL if it is to go
    GHashTable *names;  // of those that stay
    GArray *seen;       // of gp_input: for an edit, every file and directory of the plan
    // An edit cannot be offered while it needs a file that is being written or cannot be read.
    gboolean postponed;
    GError *obstacle;
} gp_comparison;

// Takes the fields down to `lone` from `request`, and fills in the rest.
gp_comparison *gp_compare(const gp_comparison *request);
void gp_comparison_free(gp_comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gp_comparison, gp_comparison_free)

// Adds a notice that `path` has gone or, with `problem`, that this `version` of it is no good.
void gp_comparison_add_notice(gp_comparison *comparison, const char *path, const gp_digest *version,
                              const GError *problem);

#endif
