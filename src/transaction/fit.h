// The one check that what a transaction has prepared still fits the live model.
//
// No other transaction can commit while one has the right to prepare. But plugin_bind() and
// plugin_set() need no such right, so bindings and values can change under a draft.
#ifndef GP_TRANSACTION_FIT_H
#define GP_TRANSACTION_FIT_H

#include "transaction/transaction.h"

typedef enum gp_fit {
    GP_FIT_OK,
    GP_FIT_STALE,  // the draft has to be made again from the same changes
    GP_FIT_FAILED, // with an error
} gp_fit;

// Brings the rebinds and values since the draft was copied into it, and judges the result. Needs
// the runtime's lock.
gp_fit gp_check_fit(plugin_transaction *transaction, GError **error);

#endif
