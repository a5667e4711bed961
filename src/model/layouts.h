// An interface's types keep their layout for a runtime's life: the program's data has it, whatever
// code is loaded.
#ifndef GP_MODEL_LAYOUTS_H
#define GP_MODEL_LAYOUTS_H

#include "model/unit.h"

// Adds the layouts that the unit uses to `layouts`, or fails if one differs from what is there.
// The table maps an interface's type, or a struct's path and name, to a GRefString: the layout, a
// newline, and who brought it.
gboolean gp_layouts_admit(GHashTable *layouts, const gp_unit *unit, GError **error);

#endif
