// A model's interfaces, instances, named slots and set values as entries of a journal.
#ifndef GP_STATE_SETTINGS_H
#define GP_STATE_SETTINGS_H

#include "model/model.h"

#include <jansson.h>

// One comparison of a model with a journal's entries.
typedef struct gp_settings_diff {
    json_t *entries;
    json_t *delta; // gets what differs
    const gp_model *model;
    GHashTable *authors; // by key: the gp_change that has just asked for that entry
    gint64 time;
    GHashTable *known;   // by key: gp_values that `entries` have, so that they need no formatting
    GHashTable *waiting; // keys whose entries are not in the model yet, and stay as they are
} gp_settings_diff;

// Removes from `waiting` the keys that the model has now, and adds to `known`.
void gp_write_settings(const gp_settings_diff *diff);

// Removes the held entries that could not be released, since their variable or function has gone.
// Returns whether an instance stays held, for which other entries may be waiting.
gboolean gp_drop_stale_holds(const gp_settings_diff *diff);

// Adds the changes that make what an entry says, if it is a setting's or an interface's.
void gp_read_setting(const char *key, const json_t *entry, GPtrArray *changes);

// The key of the entry that an INTERFACE, INSTANCE, BIND, INLINE or SET is about; otherwise NULL.
char *gp_key_of_change(const gp_model *model, const gp_change *change);

// The key for one of a model's values.
char *gp_key_of_value(const char *model_key);

// What a change asks for, in a form that tells whether another asks for the same.
json_t *gp_request_of(const gp_change *change);

#endif
