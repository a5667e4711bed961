#include "runtime/transaction.h"

gboolean gp_stage_trial(G_GNUC_UNUSED plugin_transaction *transaction,
                        G_GNUC_UNUSED GError **error) {
    return TRUE;
}
