// The good versions of one unit that are kept. Reference-counted, and immutable once in a live
// model.
#ifndef GP_MODEL_HISTORY_H
#define GP_MODEL_HISTORY_H

#include "model/archive.h"

typedef struct gp_version {
    unsigned number;
    gint64 time; // when it was loaded, in microseconds since 1970
    char *origin;
    gp_archive *archive;
    gboolean faulted; // it has been blamed for a fault, and not released since
} gp_version;

typedef struct gp_history {
    GArray *versions; // of gp_version, oldest first
    unsigned latest;  // the highest number given out
    // Each of these is a version's number, or 0. The model lacks the unit for `live` only if that
    // could not be restored.
    unsigned live, previous, held;
    gint64 since; // when `live` went live
    gint64 held_since;
    gboolean by_program; // it was the program that made `live` live
} gp_history;

// An empty one for NULL.
gp_history *gp_history_copy(const gp_history *history);
void gp_history_unref(gp_history *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gp_history, gp_history_unref)

// NULL if it is not kept. Accepts a NULL history.
gp_version *gp_history_find(const gp_history *history, unsigned number);

// The same, with an error that says which are. `name` is the unit's.
const gp_version *gp_history_require(const gp_history *history, const char *name, unsigned number,
                                     GError **error);

// Adds a copy of `version`, in place of any with its number.
void gp_history_put(gp_history *history, const gp_version *version);

// Makes a version the live one, which ends any hold.
void gp_history_go_live(gp_history *history, unsigned number, unsigned previous);

// Drops the oldest beyond `most`, but never the live, the previous or the held one. Those that
// have faulted are counted apart, so that they stay known.
void gp_history_trim(gp_history *history, size_t most);

// The version with this hash, if it has been blamed for a fault and the live one is other code.
// Accepts a NULL history.
const gp_version *gp_history_faulted(const gp_history *history, const gp_digest *hash);

#endif
