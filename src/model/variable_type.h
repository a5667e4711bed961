// Whether the contents of a variable still mean the same in another version of its unit.
#ifndef GP_MODEL_VARIABLE_TYPE_H
#define GP_MODEL_VARIABLE_TYPE_H

#include "model/unit.h"

// Compares shapes, and layouts where both units have them. A const variable with a mutable member
// also changes with its initialiser, since the other members may be part of the code. The variables
// may be those of inlined forms. If TRUE, `difference`, which may be NULL, gets a text to free:
// "it was float[3], and is now int[3]".
gboolean gp_variable_type_changed(const gp_unit *before, const gp_variable *old,
                                  const gp_unit *unit, const gp_variable *variable,
                                  char **difference);

#endif
