// An interface's types keep their layout for a runtime's life: the program's data has it, whatever
// code is loaded.
#ifndef GP_MODEL_LAYOUTS_H
#define GP_MODEL_LAYOUTS_H

#include "model/unit.h"

// A form in which a type has been live. Immutable, and a g_atomic_rc_box.
typedef struct gp_known_layout gp_known_layout;
void gp_known_layout_unref(gp_known_layout *known);

// Adds the layouts of the unit's interfaces to `layouts`, a table of gp_known_layouts by text, or
// fails if one differs from what is there.
gboolean gp_layouts_admit(GHashTable *layouts, const gp_unit *unit, GError **error);

#endif
