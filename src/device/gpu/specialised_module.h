// A specialised kernel on the device. It has no state of its own: it is *attached* to a generation
// by writing the addresses of that one's table and variables into its words.
#ifndef GP_DEVICE_GPU_SPECIALISED_MODULE_H
#define GP_DEVICE_GPU_SPECIALISED_MODULE_H

#include "device/gpu/gpu.h"
#include "toolchain/link/specialise.h"

typedef struct gp_specialised_module {
    CUfunction function;
    _Atomic(guint64)
        attributes; // the GPU's `attribute_changes` when it was last given its kernel's
    atomic_bool launch_can_wait; // it has not run, and the driver may have to set memory aside

    gp_specialised_code *code;
    CUmodule module;
    CUdeviceptr state, words; // `state` is 0 if the code never reads it
    GPtrArray *homes;         // of its read-only data
} gp_specialised_module;

// A named slot and the entry that the kernel is to take its parameters from.
typedef struct gp_pinned_entry {
    const char *slot;
    plugin_slot entry;
} gp_pinned_entry;

// Takes `code`, also on failure. Persistent kernels must be parked, and the context current.
gp_specialised_module *gp_specialised_module_load(gp_gpu *gpu, gp_specialised_code *code,
                                                  GError **error);

// With the values locked too: attaches it to the live generation, tells it its slots' numbers and
// `entries`, and waits for that. It fails with PLUGIN_ERROR_CONFLICT if its code is no longer live.
gboolean gp_specialised_module_start(gp_gpu *gpu, const gp_specialised_module *module,
                                     const GArray *entries, GError **error);

// The set of a generation's gp_objects.
GHashTable *gp_objects_of(const gp_module *generation);

// Adds the gp_word_moves that attach it to `generation`, unless that lacks some of its code.
gboolean gp_specialised_module_attach(const gp_gpu *gpu, const gp_specialised_module *module,
                                      const gp_module *generation, GHashTable *objects,
                                      GArray *moves);

// Nothing may be running it. Needs what the load does.
void gp_specialised_module_free(gp_gpu *gpu, gp_specialised_module *module);

// The number of the PLUGIN_SLOT of this name in a generation, or 0.
plugin_slot gp_declared_slot(const gp_module *generation, const char *name);

#endif
