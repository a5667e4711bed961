// The calls that a plugin's trial run makes, and what they must give.
#ifndef GP_TRANSACTION_TRIAL_PLAN_H
#define GP_TRANSACTION_TRIAL_PLAN_H

#include "model/model.h"

// One check of one function.
typedef struct gp_trial {
    char *label;        // "gelu(1)"
    char *checker;      // the manifest that loads GP_CHECKER
    char *function;     // the full name of the slot to pass it
    gboolean self_test; // it gives true or false, not a number
    gboolean own_test;  // that slot is a self-test, which only gp_trial_subject() can export
    gp_shape result;
    long double expected, tolerance;
    char *expected_text; // as the user wrote it; NULL for a self-test
} gp_trial;

// The unit's own checks and its interfaces', with its own self-tests last: an array of gp_trial.
GArray *gp_trials_of(const gp_toolchain *toolchain, const gp_model *model, const gp_unit *unit,
                     GError **error);

#endif
