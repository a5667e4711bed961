// The stages that take a transaction from changes to a live generation, in their order.
//
// Each needs the right to prepare, and no lock. Each fails with `error`, after giving a copy to the
// change that is to blame, if any.
#ifndef GP_TRANSACTION_STAGES_H
#define GP_TRANSACTION_STAGES_H

#include "transaction/fit.h"
#include "transaction/transaction.h"

// Compiles the loads, the older versions that are rolled back to, and the template instances into
// `units`. An optional change that fails only gets its error.
gboolean gp_stage_compile(plugin_transaction *transaction, GError **error);
// Makes `draft` from the live model and the changes that have no error, and sets `differs` and
// `new_code`.
gboolean gp_stage_apply(plugin_transaction *transaction, GError **error);
// Makes `image` from `draft`. It may add a replacement instead, and fail with no error.
gboolean gp_stage_link(plugin_transaction *transaction, GError **error);
// Gives the units that are new in `draft` the twins that they need.
gboolean gp_stage_twins(plugin_transaction *transaction, GError **error);
// Runs the checks of the plugins that are new in `draft`.
gboolean gp_stage_trial(plugin_transaction *transaction, GError **error);

// Puts `draft` in the state directory, if there is one. After a success gp_stage_settle() has to
// follow, which takes that back unless the draft `went_live`. Neither runs while kernels are
// parked.
gboolean gp_stage_record(plugin_transaction *transaction, GError **error);
void gp_stage_settle(plugin_transaction *transaction, gboolean went_live, GPtrArray *warnings);

// Checks that `draft` still fits and, if it does and differs, carries the state over and makes it
// live with `generation`. Persistent kernels may be parked, so it sends no event, and adds lines to
// `warnings` instead.
gp_fit gp_stage_commit(plugin_transaction *transaction, GPtrArray *warnings, GError **error);
// Tells the subscribers and the program of a commit, once persistent kernels are running again.
void gp_stage_announce(const plugin_transaction *transaction, const GPtrArray *warnings);

#endif
