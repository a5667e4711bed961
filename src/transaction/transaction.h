// A transaction: its changes, its state, and what the stages have made of them so far.
#ifndef GP_TRANSACTION_TRANSACTION_H
#define GP_TRANSACTION_TRANSACTION_H

#include "catalog/catalog.h"
#include "transaction/runtime.h"

// In every state but OPEN and SUPERSEDED it is the runtime's `current` transaction, which is the
// right to prepare. The queue changes the state, under the runtime's lock.
typedef enum gp_transaction_state {
    GP_STATE_OPEN,       // it takes changes; a failed prepare returns here
    GP_STATE_PREPARING,  // a thread is running the stages up to the load
    GP_STATE_PREPARED,   // the program has it, and will commit or drop it
    GP_STATE_PENDING,    // prepared, and the runtime keeps it for plugin_commit_pending()
    GP_STATE_HELD,       // a thread will make it live once the holds have ended
    GP_STATE_COMMITTING, // a thread is making it live
    GP_STATE_SUPERSEDED, // it was pending, gave way to another, and is about to be freed
} gp_transaction_state;

// A change to the values that the host has set.
typedef struct gp_assignment {
    char *key;
    gp_value *value;    // NULL forgets it
    gboolean by_prefix; // forgets all whose keys start so
    const gp_change *author;
} gp_assignment;

// `failure` is NULL unless the outcome is GP_OUTCOME_FAILED.
typedef void (*gp_end_callback)(void *data, gp_outcome outcome, const GError *failure);

struct plugin_transaction {
    plugin_runtime *runtime;
    gp_transaction_state state;
    GThread *thread; // the last to change its state, with a reference; NULL while open or pending
    GPtrArray *changes;
    guint inherited;   // its first changes that were submitted earlier, and outlive its failure
    gboolean external; // it came from outside the program: from a watch, or by a submit

    // Called once, with no lock, when the transaction ends. If this is set, its owner offers the
    // changes again when the transaction is superseded; otherwise the queue keeps them.
    gp_end_callback on_end;
    void *data;
    // Gives further entries for the state directory, to be recorded with it. May be NULL.
    json_t *(*notes)(void *data);
    gboolean restores; // it brings a new runtime to the recorded state
    gboolean starts;   // it is the first word of the program or a watch on a restored unit

    // From prepare to the end.
    GPtrArray *units;        // by change: what the compile stage made of it, or NULL
    GPtrArray *replacements; // of gp_unit: units that the link stage has compiled again to fit
    gp_model *draft;
    gint64 time;         // when the draft was begun, in microseconds since 1970
    gboolean recorded;   // and not yet settled
    gboolean differs;    // the draft, from the live model; if not, there is nothing to commit
    gboolean new_code;   // it differs so that it needs a generation of its own: see update.h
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

// An open transaction. One of the functions in pipeline.h ends it.
plugin_transaction *gp_transaction_new(plugin_runtime *runtime);

// Frees what the stages have made, apart from the generation, which is the device's to discard.
void gp_transaction_reset(plugin_transaction *transaction);

// Frees a transaction that has been reset, and then calls its on_end.
void gp_transaction_free(plugin_transaction *transaction, gp_outcome outcome,
                         const GError *failure);

// The form that its GP_CHANGE_INLINED_FORM holds, or NULL if it has none.
struct gp_inlined_form *gp_inlined_form_of(const plugin_transaction *transaction);

// Whether the transaction loads or rolls back this unit of its draft.
gboolean gp_is_new_unit(const plugin_transaction *transaction, const gp_unit *unit);

// The change that last loaded or removed the unit called `name`, or NULL.
gp_change *gp_author_of(const plugin_transaction *transaction, const char *name);

// Gives `change`, which may be NULL, the error, with the change's place if it has none. FALSE.
gboolean gp_blame(gp_change *change, GError **error);

// gp_unit_copy(), for a caller that does not hold the runtime's lock.
gp_unit *gp_copy_unit(plugin_runtime *runtime, const gp_unit *unit);

// Loops over the changes of one kind that have been neither left out nor skipped.
// NOLINTBEGIN(bugprone-macro-parentheses): its arguments are declared
#define GP_EACH_CHANGE(change, transaction, wanted)                                                \
    for (guint change##_index = 0; change##_index < (transaction)->changes->len; change##_index++) \
        for (gp_change *change = (transaction)->changes->pdata[change##_index];                    \
             change && change->kind == (wanted) && gp_change_applies(change); change = NULL)
// NOLINTEND(bugprone-macro-parentheses)

#endif
