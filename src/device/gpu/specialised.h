// Specialised kernels: counts launches by what their slots are bound to, asks for a module where
// that is hot, and picks the module at each later launch with the same bindings.
//
// No launch waits for a build. The generation's own kernel serves until then, and wherever the
// bindings may change under a launch that has been made: in graphs and in persistent kernels.
#ifndef GP_DEVICE_GPU_SPECIALISED_H
#define GP_DEVICE_GPU_SPECIALISED_H

#include "device/gpu/specialised_module.h"

#include <gpuplug/inspect.h>

typedef struct gp_specialised gp_specialised;
typedef struct gp_profile gp_profile;

// An array call passes its kernel this many slots, which it asks the pins "0" and "1" for.
enum { GP_ARGUMENT_SLOTS = 2 };

gp_specialised *gp_specialised_new(void);
void gp_specialised_release(gp_gpu *gpu); // unloads all, at the device's end
void gp_specialised_free(gp_specialised *set);

// `wanted` is called by a launch that has made a job, with the gate held. Set it before any launch.
void gp_specialised_listen(gp_gpu *gpu, void (*wanted)(void *data), void *data);

// As plugin_auto_inline().
void gp_specialised_switch(gp_gpu *gpu, gboolean on);

// ---- Launches. These need the gate, and their results last while it is held. ----

// The record of a kernel of the live generation's dispatcher. It lasts until a commit of new code.
gp_profile *gp_specialised_profile(gp_gpu *gpu, guint part, const gp_symbol *kernel);

// The module to launch instead of the generation's kernel, or NULL. `arguments` is NULL except for
// an array call; with a module, its slots are replaced by the entries that they lead to.
gp_specialised_module *gp_specialised_pick(gp_gpu *gpu, gp_profile *profile,
                                           plugin_slot *arguments);

// Notes that a function has had its first launch. Returns whether it is a specialised kernel.
gboolean gp_specialised_note_launch(gp_gpu *gpu, CUfunction function);

// ---- Commits. These need the gate locked exclusively. ----

// Attaches what it can to `generation`, in the GPU's own stream, after the work that may still use
// the old addresses. The rest is not picked.
void gp_specialised_attach(gp_gpu *gpu, const gp_module *generation);
// For a commit that fails after that.
void gp_specialised_detach(gp_gpu *gpu);
// Forgets what cannot be used again, after a commit of new code.
void gp_specialised_sweep(gp_gpu *gpu);

// ---- Builds. These take the locks that they need. ----

typedef struct gp_specialised_job {
    gp_image *image; // as specialise.h wants it
    guint part;
    const gp_symbol *kernel;
    GArray *pins;    // of gp_pin; NULL if the job is to find the slots that the kernel calls
    GArray *entries; // of gp_pinned_entry

    gp_profile *profile;
    struct gp_specialisation *form;
} gp_specialised_job;

// Makes jobs for every kernel that has been launched, hot or not, as its slots are bound now.
// Returns whether there may be any.
gboolean gp_specialised_want_all(gp_gpu *gpu);

// NULL if there is none. One of the next two ends it, and takes the result or the failure.
gp_specialised_job *gp_specialised_next_job(gp_gpu *gpu);
void gp_specialised_end_survey(gp_gpu *gpu, gp_specialised_job *job, char **slots, GError *failure);
// Loads the code, which waits for running kernels. Returns whether launches will now pick it.
gboolean gp_specialised_end_build(gp_gpu *gpu, gp_specialised_job *job, gp_specialised_code *code,
                                  GError *failure);

// The form in which kernels call the named slot, while it leads to `entry`, a function of `object`.
// `reason` may get why that is the table.
plugin_form gp_specialised_form(gp_gpu *gpu, const char *slot, plugin_slot entry,
                                const gp_object *object, char **reason);

#endif
