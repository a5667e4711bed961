// Chooses the compiler. nvcc defines what a file means, and NVRTC, which is ten times as fast,
// takes the files on which the two are known to agree. NVRTC also takes some that nvcc refuses.
#ifndef GP_TOOLCHAIN_COMPILER_CHOOSE_H
#define GP_TOOLCHAIN_COMPILER_CHOOSE_H

#include "toolchain/compiler/run.h"

typedef struct gp_choice {
    GVariant *reply; // of the run that succeeded, or else of the one whose errors are to be shown
    gp_recipe recipe;
    char *reason;       // why it was that compiler
    char *warning;      // or NULL
    gboolean transient; // nvcc could not run, so another day may give another result
    GArray *inputs;     // of gp_input: the headers that any run read or looked for
} gp_choice;

// Compiles `run`, which has no recipe yet. FALSE for a failure that is not a compiler's error.
gboolean gp_choose_and_compile(gp_run run, gp_choice *choice, GError **error);

void gp_choice_clear(gp_choice *choice);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gp_choice, gp_choice_clear)

#endif
