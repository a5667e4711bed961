// A unit that declares a variable or a function of the dispatcher's must give it the same type. The
// linker compares little more than names.
#ifndef GP_MODEL_IMPORTS_H
#define GP_MODEL_IMPORTS_H

#include "model/unit.h"

// Fails if `importer` declares something of `definer`'s with another type. The error has its place
// in `blamed`, which is one of the two.
gboolean gp_imports_agree(const gp_unit *importer, const gp_unit *definer, const gp_unit *blamed,
                          GError **error);

// Whether `importer` uses a function that `definer` defines.
gboolean gp_imports_function(const gp_unit *importer, const gp_unit *definer);

#endif
