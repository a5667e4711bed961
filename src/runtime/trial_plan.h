// What a trial run does, as manifests in JSON for gpuplug-trial to load.
#ifndef GP_RUNTIME_TRIAL_PLAN_H
#define GP_RUNTIME_TRIAL_PLAN_H

#include "runtime/model.h"

// The plugin that each check is compiled as. It exports a double(double) of this name, which takes
// the slot to call.
#define GP_CHECKER "gpuplug_check"

// One check of one function.
typedef struct gp_trial {
    char *label;       // "gelu(1)"
    char *checker;     // the manifest that loads GP_CHECKER
    char *function;    // the full name of the slot to pass it
    gboolean own_test; // that slot is a self-test, which only gp_trial_subject() can export
    double expected, tolerance;
} gp_trial;

// The unit's own checks and its interfaces', with its own self-tests last: an array of gp_trial.
GArray *gp_trials_of(const gp_toolchain *toolchain, const gp_model *model, const gp_unit *unit,
                     GError **error);

// Loads the unit, with its values, the dispatcher if it uses that, and the functions that are bound
// to the slots that it declares. `own_tests` exports its self-tests too.
char *gp_trial_subject(const gp_model *model, const gp_unit *unit, gboolean own_tests);

#endif
