// Compiles a draft's units again in a form that links with the rest. Each function adds what it has
// made to the transaction's replacements, from which the draft is then made anew.
#ifndef GP_TRANSACTION_REFIT_H
#define GP_TRANSACTION_REFIT_H

#include "transaction/transaction.h"

// Plain code can only reach a variable that is in the module, so whatever defines one for it has to
// be plain too, for as long as there is any. FALSE, with an error, if that cannot be compiled.
gboolean gp_refit_for_plain_code(plugin_transaction *transaction, GError **error);

// A program's constants are in its own module, so code that declares one has to read it as global
// memory. FALSE, with an error, if that cannot be compiled.
gboolean gp_refit_for_programs_constants(plugin_transaction *transaction, GError **error);

// The program may hold a pointer to a function that is still there, although the image's code no
// longer takes its address. Returns whether there is anything new to try.
gboolean gp_refit_held_functions(plugin_transaction *transaction);

// These follow a failed link, and return whether there is anything new to try.

// A kernel's launch bounds can allow fewer registers than the default cap.
gboolean gp_refit_registers(plugin_transaction *transaction, const gp_link_blame *blame);

// Moves the words of rewritten code from constant memory to global memory.
gboolean gp_refit_constant_words(plugin_transaction *transaction);

#endif
