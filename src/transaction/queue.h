// A runtime has one prepared transaction at a time. With manual commits, one that waits for the
// program keeps the turn only until a change with a caller needs it, and is then prepared again.
#ifndef GP_TRANSACTION_QUEUE_H
#define GP_TRANSACTION_QUEUE_H

#include "transaction/transaction.h"

gboolean gp_turn_take(plugin_transaction *transaction, GError **error);
void gp_turn_give(plugin_transaction *transaction);

// With the turn: puts the changes that were submitted earlier, and are not live yet, before its
// own. If it gives up the turn while it still counts them as `inherited`, they wait again.
void gp_turn_inherit(plugin_transaction *transaction);

// Leaves a prepared transaction for plugin_commit_pending().
void gp_turn_offer(plugin_transaction *transaction);

#endif
