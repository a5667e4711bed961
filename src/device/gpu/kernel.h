// A kernel handle: a name or a slot, with the attributes to give it in each generation. From
// gp_kernel_function() on, these functions need the gate held.
#ifndef GP_DEVICE_GPU_KERNEL_H
#define GP_DEVICE_GPU_KERNEL_H

#include "device/gpu/arguments.h"
#include "device/gpu/streams.h"

#include <gpuplug/kernel.h>

// For the dispatcher's kernel `name`, or for what `slot` holds if that is not 0. The GPU owns it.
gp_kernel *gp_kernel_new(gp_gpu *gpu, const char *name, plugin_slot slot);
void gp_kernel_free(gp_kernel *kernel);
const char *gp_kernel_label(const gp_kernel *kernel);

// For a handle that no generation has yet.
void gp_kernel_preset_attribute(gp_kernel *kernel, int name, int value);

// The driver loads a kernel when it is first asked for, and then waits for those that are running.
// So a handle's first use parks the persistent kernels, without the gate held, and from then on
// each module loads that kernel before it goes live.
gboolean gp_kernel_warm(gp_kernel *kernel, GError **error);
gboolean gp_kernels_preload(gp_gpu *gpu, gp_module *module, GError **error);

// Notes that the program passes what the kernel takes now. After an edit that changes its
// arguments, launches that do not describe theirs are refused until this is called again.
gboolean gp_kernel_accept_arguments(gp_kernel *kernel, GError **error);

// Whether the kernel in a module that is not live yet can take the arguments that `holder` has kept
// for it. `targets` has what each slot will be bound to; if that is NULL, a slot's kernel passes.
gboolean gp_kernel_will_take(gp_kernel *kernel, const gp_module *module, const plugin_slot *targets,
                             const GArray *held, const char *holder, GError **error);

// The kernel in the live generation. The context must be current.
CUfunction gp_kernel_function(gp_kernel *kernel, gp_context_scope *scope, GError **error);

gboolean gp_kernel_set_attribute(gp_kernel *kernel, int name, int value, GError **error);
gboolean gp_kernel_get_attribute(gp_kernel *kernel, int name, int *value, GError **error);
gboolean gp_kernel_occupancy(gp_kernel *kernel, unsigned block_threads, size_t shared_bytes,
                             unsigned *per_multiprocessor, unsigned *per_device, GError **error);

// gp_kernel_will_take() for the live generation.
gboolean gp_kernel_takes(gp_kernel *kernel, const GArray *held, const char *holder, GError **error);

// What it takes, as gp_argument, unless an edit has changed that.
GArray *gp_kernel_accepted_arguments(gp_kernel *kernel, GError **error);

#endif
