// The right to prepare, which one transaction of a runtime has at a time, from its prepare to its
// end, whichever threads it passes through.
//
// A pending transaction keeps the right only until a foreground one needs it. It is then
// superseded, and its changes are prepared again later. Likewise one that waits for a hold to end
// gives way to one that no hold keeps back.
#ifndef GP_TRANSACTION_QUEUE_H
#define GP_TRANSACTION_QUEUE_H

#include "transaction/transaction.h"

typedef enum gp_priority {
    GP_FOREGROUND, // a caller is blocked on it
    GP_BACKGROUND, // none is, so it yields to a pending transaction, unless that is an inlined form
} gp_priority;

struct plugin_hold {
    plugin_runtime *runtime;
    GThread *thread; // that began it, with a reference
};

// Fails once the runtime has been told to stop.
gboolean gp_queue_check_open(plugin_runtime *runtime, GError **error);

// Waits for the right, and takes an open transaction to GP_STATE_PREPARING. Stores the transaction
// that it supersedes, for the caller to end, or NULL.
gboolean gp_queue_enter(plugin_transaction *transaction, gp_priority priority,
                        plugin_transaction **superseded, GError **error);

// Moves the transaction that has the right to another state in which it keeps it. Once it is
// GP_STATE_PENDING it is the runtime's, and the caller must not touch it.
void gp_queue_advance(plugin_transaction *transaction, gp_transaction_state state);

// Waits until no hold keeps back a transaction that is built, and takes it to GP_STATE_COMMITTING.
// FALSE with no error means that it must give up the right to another, and start again.
gboolean gp_queue_begin_commit(plugin_transaction *transaction, GError **error);

// Gives up the right, if the transaction has it, and leaves it open. The changes that it still
// counts as `inherited` are deferred again.
void gp_queue_leave(plugin_transaction *transaction);

// Puts the deferred changes before the transaction's own. Needs the right.
void gp_queue_inherit(plugin_transaction *transaction);

// As plugin_take_pending().
plugin_transaction *gp_queue_take_pending(plugin_runtime *runtime);

// As plugin_hold_begin() and plugin_hold_end().
plugin_hold *gp_queue_begin_hold(plugin_runtime *runtime, GError **error);
void gp_queue_end_hold(plugin_hold *hold);

// The rest need the runtime's lock.

// The transaction that waits for plugin_commit_pending(), or NULL.
plugin_transaction *gp_queue_pending(const plugin_runtime *runtime);

// Whether a background transaction would have to wait for plugin_commit_pending().
gboolean gp_queue_blocks_background(const plugin_runtime *runtime);

// Waits once for the runtime's `changed`, for a caller that has needed the current transaction to
// end `since` that time. Fails with PLUGIN_ERROR_BUSY if it may be the caller who has to end it.
gboolean gp_queue_wait(plugin_runtime *runtime, gint64 since, GError **error);

#endif
