// The inside of a kernel handle, for kernel.c and launch.c.
#ifndef GP_DEVICE_GPU_KERNEL_RECORD_H
#define GP_DEVICE_GPU_KERNEL_RECORD_H

#include "device/gpu/kernel.h"
#include "device/gpu/specialised.h"

// What a handle leads to in one generation, while its slot has one target.
typedef struct gp_resolved {
    plugin_slot target;
    CUfunction function;
    GArray *arguments;
    gp_profile *profile;  // NULL for a slot's kernel
    atomic_bool accepted; // they are the arguments that the program passes
    atomic_bool launched; // a launch is known not to be the first
} gp_resolved;

struct gp_kernel {
    gp_gpu *gpu;
    char *name;
    plugin_slot slot;
    atomic_bool warm;
    atomic_bool awaits_parking; // an array call has a specialised form whose first launch can wait

    // A launch reads these without the lock, and `latest` only once `generation` is the live one.
    // The closed gate between two generations thus ends all use of the earlier one's records.
    _Atomic(guint64) generation;
    _Atomic(gp_resolved *) latest;

    gp_mutex lock; // for the rest
    GArray *attributes;
    GHashTable *by_target; // the records of `generation`
    GArray *accepted;      // the arguments that the program passes; NULL for any
};

gp_resolved *gp_kernel_look_up(gp_kernel *kernel, gp_context_scope *scope, GError **error);

// NULL if the generation or the slot's target has changed since the last look-up.
static inline gp_resolved *gp_kernel_cached(const gp_kernel *kernel) {
    const gp_module *module = gp_live_module(kernel->gpu);
    gp_resolved *latest = kernel->generation == module->generation.number ? kernel->latest : NULL;
    return latest && latest->target == module->targets[kernel->slot] ? latest : NULL;
}

// The result lasts while the gate is held.
static inline gp_resolved *gp_kernel_resolve(gp_kernel *kernel, gp_context_scope *scope,
                                             GError **error) {
    gp_resolved *found = gp_kernel_cached(kernel);
    return G_LIKELY(found) ? found : gp_kernel_look_up(kernel, scope, error);
}

// The same for a caller that has not made the context current.
gp_resolved *gp_kernel_enter_and_resolve(gp_kernel *kernel, GError **error);

// Needs the handle's lock.
gboolean gp_kernel_give_attributes(const gp_kernel *kernel, CUfunction function, GError **error);

// Fails if an edit has changed the arguments since the program accepted them.
gboolean gp_kernel_check_accepted(gp_kernel *kernel, const gp_resolved *found, GError **error);

// A caller whose values had the new sizes knows of the edit, unless those are the old sizes too.
void gp_kernel_accept_if_resized(gp_kernel *kernel, gp_resolved *found);

#endif
