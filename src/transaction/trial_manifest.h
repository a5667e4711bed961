// The manifests, in JSON, that gpuplug-trial is given to load.
#ifndef GP_TRANSACTION_TRIAL_MANIFEST_H
#define GP_TRANSACTION_TRIAL_MANIFEST_H

#include "model/model.h"

// The plugin that each check is compiled as. It exports a double(double) of this name, which takes
// the slot to call. The bytes of its result start with those of the call's, whatever their type.
#define GP_CHECKER "gpuplug_check"

// Loads the unit, with its values, the dispatcher if it uses that, and the functions that are bound
// to the slots that it declares. `own_tests` exports its self-tests too. A manifest cannot name a
// program, so the paths of those go to `programs`.
char *gp_trial_subject(const gp_model *model, const gp_unit *unit, gboolean own_tests,
                       GPtrArray *programs);

// The keys of those values, which belong to the model.
GPtrArray *gp_trial_values(const gp_model *model, const gp_unit *unit);

// Loads GP_CHECKER, which returns the expression `call`. `interface` is the one whose header that
// needs, or NULL.
char *gp_trial_checker(const char *call, const gp_interface *interface);

#endif
