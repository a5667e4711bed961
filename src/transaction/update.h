// A draft with no new code, such as a value, a binding or an instance. It is committed by writing
// to the live generation, so nothing is linked or loaded, and inlined code stays.
#ifndef GP_TRANSACTION_UPDATE_H
#define GP_TRANSACTION_UPDATE_H

#include "transaction/transaction.h"

// For a draft that differs from the live model. Needs the runtime's lock.
gboolean gp_draft_has_new_code(const plugin_transaction *transaction);

// What the device has to know before the commit. The caller frees its slots.
gp_update gp_update_plan(const plugin_transaction *transaction);

// Gives the draft the live model's pins and reasons. Returns whether those still tell the whole
// story, so that there is no inlined form to build. Needs the runtime's lock.
gboolean gp_update_keep_inlining(const plugin_transaction *transaction);

#endif
