// A plugin's CPU twin, loaded, with variables of its own. Reference-counted.
#ifndef GP_TOOLCHAIN_TWIN_TWIN_H
#define GP_TOOLCHAIN_TWIN_TWIN_H

#include "toolchain/object/object.h"

#include <gpuplug/common.h>
#include <gpuplug/detail/abi.h>

// How host code reaches a slot: gpuplug_twin_state's functions, and their context.
typedef gpuplug_twin_state gp_host_calls;

typedef struct gp_twin gp_twin;

// Loads a fresh copy of `library`, and checks that it agrees with the GPU's `object` on the layout
// of each interface. Messages have no place in them.
gp_twin *gp_twin_open(GBytes *library, const gp_object *object, const gp_host_calls *calls,
                      GError **error);
gp_twin *gp_twin_ref(gp_twin *twin);
void gp_twin_unref(gp_twin *twin);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gp_twin, gp_twin_unref)

typedef struct gp_twin_function {
    void (*call)(void);
    gpuplug_twin_apply apply;
    char *interface; // as the host's compiler spells it
    char *type;      // the same without layouts
} gp_twin_function;

// NULL for a kernel.
const gp_twin_function *gp_twin_function_of(const gp_twin *twin, const gp_export *export);

// Where the twin keeps the variable; NULL if no name reaches it.
void *gp_twin_storage(const gp_twin *twin, const gp_variable *variable);

// Gives a variable its initial value again.
void gp_twin_restore(const gp_twin *twin, const gp_variable *variable);

// Copies a variable of the same shape from another version, except for the pointers in it that are
// as that version's loader left them.
void gp_twin_carry(const gp_twin *twin, const gp_twin *from, const gp_variable *variable);

// Tells the twin's PLUGIN_SLOT of that name, if it has one, its number.
void gp_twin_number_slot(gp_twin *twin, const char *name, plugin_slot slot);

#endif
