// A state directory: what a runtime has committed, kept for the next process. Thread-safe.
#ifndef GP_STATE_STATE_H
#define GP_STATE_STATE_H

#include "model/history.h"
#include "model/model.h"

#include <jansson.h>

typedef struct gp_state gp_state;

// If the last process ended in a fault, this holds a change back. It stores a new table of the
// units' gp_histories by name, and adds lines to `warnings`.
gp_state *gp_state_open(const char *directory, size_t limit, GHashTable **histories,
                        GPtrArray *warnings, GError **error);
void gp_state_free(gp_state *state); // accepts NULL

const char *gp_state_directory(const gp_state *state);
// For gp_archive_compile(). It is emptied at each start.
const char *gp_state_scratch(const gp_state *state);

// What is about to go live.
typedef struct gp_record {
    const gp_model *model;
    GHashTable *authors; // as in gp_settings_diff
    gint64 time;
    json_t *notes; // further entries, of the watches; may be NULL
} gp_record;

// Puts what differs on the disk. After a success, gp_state_settle() has to follow before the next:
// it takes the record back unless it `went_live`, and otherwise adds lines to `warnings`.
gboolean gp_state_record(gp_state *state, const gp_record *record, GError **error);
void gp_state_settle(gp_state *state, gboolean went_live, GPtrArray *warnings);

// Gives back the room that old changes take, if it is time to.
void gp_state_compact(gp_state *state);

// Adds the changes that restore the settings which have not been live in this process yet. Those
// are kept for as long as some unit or instance is held back, or a unit has not been restored.
void gp_state_add_waiting(gp_state *state, GPtrArray *changes);

// A copy of the entries whose keys start so.
json_t *gp_state_entries(gp_state *state, const char *prefix);

// A copy of the instances, slots and values that are held back, by their own keys. It never waits
// for the disk.
json_t *gp_state_held(gp_state *state);

// Whether this is the first call for `key`.
gboolean gp_state_is_first(gp_state *state, const char *key);

// Whether the program asks for the same as it last did, which someone else has changed since.
gboolean gp_state_overrules(gp_state *state, const char *key, const gp_change *change);

// For any thread, and for a signal handler. `slot` may be NULL.
void gp_state_note_fault(const gp_state *state, const char *slot);

// Whether a unit is held back, or is to be live and is not.
static inline gboolean gp_unit_waits(const gp_model *model, const char *name) {
    const gp_history *history = g_hash_table_lookup(model->histories, name);
    return history && (history->held || !g_hash_table_contains(model->units, name));
}

#endif
