// The records behind specialised.h: for each kernel that has been launched, the slots that it
// calls, and a specialised *form* for each way in which it has found them bound. All of this needs
// the set's lock.
#ifndef GP_DEVICE_GPU_PROFILE_H
#define GP_DEVICE_GPU_PROFILE_H

#include "device/gpu/specialised_module.h"

enum { GP_MOST_PINS = 32 };

// Of a kernel's list of slots, or of a form's module.
typedef enum gp_build_state {
    GP_BUILD_COUNTING, // it is not hot yet
    GP_BUILD_WANTED,
    GP_BUILD_RUNNING,
    GP_BUILD_DONE,
    GP_BUILD_REFUSED,
} gp_build_state;

typedef struct gp_build {
    gp_build_state state;
    guint launches;
    GError *refusal;
} gp_build;

void gp_build_reset(gp_build *build);

// What a slot leads to. It is all zeros for an empty one.
typedef struct gp_binding {
    gp_object *object;
    guint export;      // its index there
    plugin_slot entry; // for a named slot; an argument's is passed with each launch
} gp_binding;

typedef struct gp_specialisation {
    gp_build build;
    gp_specialised_module *module; // if it has ever been built
    gboolean attached;             // to the live generation
    guint64 last_used;
    gp_binding bindings[]; // one for each pin, with a reference
} gp_specialisation;

typedef struct gp_profile {
    gp_object *object; // with a reference
    const gp_symbol *kernel;
    gboolean live;
    gboolean by_argument; // it is an array call's, whose slots are its arguments
    atomic_bool idle;     // it calls no slot that could be inlined; read without the lock

    gp_build survey;
    char **names; // of its pins, once the survey is done
    guint count;
    plugin_slot slots[GP_MOST_PINS]; // the named ones
    GPtrArray *forms;                // the latest to be used comes first
} gp_profile;

gp_profile *gp_profile_new(gp_object *object, const gp_symbol *kernel);
// None of its forms may have a module.
void gp_profile_free(gp_profile *profile);

// Takes `names`.
void gp_profile_set_pins(gp_profile *profile, char **names, const gp_module *live);

// The form for what `slots` lead to now, which is added if it is new.
gp_specialisation *gp_profile_specialisation(gp_profile *profile, const gp_module *live,
                                             const plugin_slot *slots);

// What a kernel calls, and why it was refused, can depend on any file of the dispatcher. This
// forgets both, unless a module of the kernel's is still in use. It moves the others to `unused`,
// and returns their number.
guint gp_profile_start_over(gp_profile *profile, GPtrArray *unused);

// Frees the forms that have no module and whose code has gone, and forgets transient failures.
// Returns whether any others are left.
gboolean gp_profile_sweep(gp_profile *profile, GHashTable *live_objects);

// Whether the code of all its bindings is among these gp_objects.
gboolean gp_specialisation_is_live(const gp_profile *profile, const gp_specialisation *form,
                                   GHashTable *objects);

#endif
