// A transaction, and the stages that take it from changes to a live generation.
#ifndef GP_TRANSACTION_TRANSACTION_H
#define GP_TRANSACTION_TRANSACTION_H

#include "catalog/catalog.h"
#include "transaction/runtime.h"

typedef enum gp_origin {
    GP_FROM_PROGRAM,
    GP_FROM_OUTSIDE, // submitted
    GP_FROM_WATCH,
    GP_FROM_INLINER, // it comes with its draft and image, and no changes
} gp_origin;

// A change to the values that the host has set.
typedef struct gp_assignment {
    char *key;
    gp_value *value;    // NULL forgets it
    gboolean by_prefix; // forgets all whose keys start so
} gp_assignment;

struct plugin_transaction {
    plugin_runtime *runtime;
    gp_origin origin;
    GPtrArray *changes;
    GPtrArray *replacements; // of gp_unit: other forms of the units that have their identities
    gboolean background;     // nobody waits for it, so it waits for one that is pending
    guint inherited;  // its first changes that were submitted earlier, and outlive its failure
    guint64 revision; // that a promotion was built for

    // Called once, with no lock, when it ends.
    void (*on_end)(plugin_transaction *transaction, gp_outcome outcome);
    void *data;
    const GError *failure; // for on_end, if its commit failed

    // From prepare to the end.
    gboolean has_turn, prepared, parked;
    GPtrArray *units; // by change: what a load compiled, or NULL
    gp_model *draft;
    gboolean differs;    // from the live model; if not, there is nothing to commit
    GHashTable *authors; // by name: the change that last loaded or removed that unit
    GHashTable *bound;   // the names of the slots that it binds
    GHashTable *tried;   // the changes that have had their trial runs
    GArray *assignments;
    GPtrArray *fresh_slots; // of gp_slot: those that get new numbers, in that order
    gp_image *image;
    gp_generation *generation;
    gp_digest hash;
    gp_timings timings;
};

// Each fails with `error`, after giving the change to blame, if any, a copy.

// Compiles the loads into `units`. An optional one that fails only gets its error.
gboolean gp_stage_compile(plugin_transaction *transaction, GError **error);
// Makes `draft` from the live model and the changes that have no error.
gboolean gp_stage_apply(plugin_transaction *transaction, GError **error);
// Makes `image` from `draft`. It may add a replacement instead, and fail with no error.
gboolean gp_stage_link(plugin_transaction *transaction, GError **error);
// Gives the units that are new in `draft` the twins that they need.
gboolean gp_stage_twins(plugin_transaction *transaction, GError **error);
// Runs the checks of the plugins that are new in `draft`.
gboolean gp_stage_trial(plugin_transaction *transaction, GError **error);
// Carries the state over and makes `generation` and `draft` live.
gboolean gp_stage_commit(plugin_transaction *transaction, GError **error);

// Brings into `draft` the rebinds and values since it was copied. Needs the lock.
gboolean gp_draft_catch_up(plugin_transaction *transaction, GError **error);

// Whether the unit is the draft's and not the live model's. Needs the turn.
gboolean gp_is_newcomer(const plugin_transaction *transaction, const gp_unit *unit);

// Gives `change`, which may be NULL, the error, with the change's place if it has none. FALSE.
gboolean gp_blame(gp_change *change, GError **error);

gp_change *gp_author_of(const plugin_transaction *transaction, const char *name);

// gp_unit_copy(), for a caller that does not hold the lock.
gp_unit *gp_copy_unit(plugin_runtime *runtime, const gp_unit *unit);

// Lets persistent kernels go on, if the transaction has parked them.
void gp_transaction_resume(plugin_transaction *transaction);

// These end the transaction.
gboolean gp_transaction_commit(plugin_transaction *transaction, GError **error);
gboolean gp_transaction_submit(plugin_transaction *transaction, gboolean *pending, GError **error);
void gp_transaction_end(plugin_transaction *transaction, gp_outcome outcome);

#endif
