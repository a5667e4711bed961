// What is loaded, by name. A runtime has one live model; a transaction edits a copy, which replaces
// it at commit. In the live one only the named slots' targets, the values and the twins change.
#ifndef GP_MODEL_MODEL_H
#define GP_MODEL_MODEL_H

#include "model/convert.h"
#include "model/unit.h"

#include <gpuplug/inspect.h>

// A function, a named slot or an instance. Its texts are GRefStrings.
typedef struct gp_slot {
    char *name;
    char *interface; // with its layouts
    guint64 type;
    plugin_slot_kind kind;
    plugin_slot number;

    char *refers_to;    // the full name of a named slot's target or an instance's function, or NULL
    plugin_slot target; // the entry that a call reaches: a named slot's target, or else itself

    gp_unit *unit; // for a function or an instance; the model holds the reference
    const gp_export *export;
    GBytes *parameters; // their current values, if it has any

    gboolean wants_inline, pinned;
    char *reason; // why it is not pinned
} gp_slot;

typedef struct gp_model {
    GHashTable *interfaces; // gp_interfaces by name
    GHashTable *units;      // gp_units by name
    GHashTable *previous;   // the same, for rollbacks that need no compile
    GHashTable *histories;  // gp_histories by name
    GHashTable *slots;      // gp_slots by name
    GHashTable *functions;  // the functions among those by short and full name; NULL if ambiguous
    GHashTable *values;     // gp_values that the host has set, by the keys of settings.h
    GHashTable *layouts;    // all that have ever been live: see layouts.h
    gboolean dispatcher_called; // some plugin has ever called a function of the dispatcher's

    // Made by gp_model_index().
    GPtrArray *order;    // of gp_unit, as linked: the library's own, the dispatcher, the plugins
    GHashTable *parts;   // positions in `order` by gp_unit
    GPtrArray *numbered; // gp_slots by number, with NULL for those that are not in use
} gp_model;

gp_model *gp_model_new(void);
gp_model *gp_model_copy(const gp_model *model); // without the index, the pins or their reasons
void gp_model_free(gp_model *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gp_model, gp_model_free)

// `count` is how many slot numbers have been given out.
void gp_model_index(gp_model *model, gp_unit *builtin, guint count);

// Adds a slot, or replaces the one of that name, which must not be a function's.
gp_slot *gp_model_add_slot(gp_model *model, plugin_slot_kind kind, const char *name,
                           const char *interface);

// Removes the slots of all functions.
void gp_model_remove_functions(gp_model *model);

// Replaces one of a slot's texts.
void gp_slot_set(char **field, const char *text);

// What a slot's number belongs to: its name and its type.
char *gp_slot_key(const gp_slot *slot);

// Whether a named slot, or NULL for a new one, may be bound to `target`.
gboolean gp_can_bind(const gp_slot *slot, const gp_slot *target, GError **error);

// The slot of that number, or NULL.
gp_slot *gp_model_slot(const gp_model *model, plugin_slot number);

// As plugin_lookup().
gp_slot *gp_model_find(const gp_model *model, const char *name, GError **error);

// Fails for a name that no unit has.
gboolean gp_no_such_plugin(const gp_model *model, const char *name, GError **error);

guint gp_model_part(const gp_model *model, const gp_unit *unit);

// As plugin_transaction_hash().
gp_digest gp_model_hash(const gp_model *model);

#endif
