// A unit's history as entries of a journal: one for the unit, one for each version, and one for the
// contents of each file.
#ifndef GP_STATE_HISTORIES_H
#define GP_STATE_HISTORIES_H

#include "model/history.h"

#include <jansson.h>

// Adds to `delta` what takes `entries` from `old` to `history`. Either is NULL for a unit that is
// not loaded.
void gp_write_history(json_t *delta, const json_t *entries, const char *name, const gp_history *old,
                      const gp_history *history);

// The reverse. A unit that was unloaded has a history with no versions. `files` is a table from
// texts, which it borrows from `entries`, to GBytes that histories share.
gp_history *gp_read_history(const json_t *entries, const char *name, GHashTable *files,
                            GError **error);

// A shallow copy of `entries` without the files that no version needs.
json_t *gp_without_unused_files(json_t *entries);

#endif
