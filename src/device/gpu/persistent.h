// Kernels that run until they are asked to park. They are parked, whichever runtime in the context
// launched them, around every driver call that can wait for running kernels:
//
//   known to wait   loading a module or a kernel, unloading, freeing, raising the stack limit
//   allowed to      allocating; instantiating, updating, first launching and destroying a graph;
//                   a kernel's first launch, if the driver may have to set memory aside for it
//
// The request is a plain store to mapped memory, since a copy could be held up too.
#ifndef GP_DEVICE_GPU_PERSISTENT_H
#define GP_DEVICE_GPU_PERSISTENT_H

#include "device/gpu/kernel.h"

typedef struct gp_persistent gp_persistent;

// These take the gate themselves.
gp_persistent *gp_persistent_launch(gp_gpu *gpu, gp_kernel *kernel,
                                    const plugin_launch_config *config, void *const *arguments,
                                    GError **error);
gboolean gp_persistent_stop(gp_gpu *gpu, gp_persistent *persistent, GError **error);

// While they are parked: whether each of this GPU's could be launched again from `module`, with the
// slots bound to `targets`. A load asks early, with NULL for those. Publishing must ask again,
// since a kernel may have been started in between.
gboolean gp_persistent_can_resume(gp_gpu *gpu, const gp_module *module, const plugin_slot *targets,
                                  GError **error);

// For the device's end: parks all, and forgets any of this GPU's that were not stopped. FALSE if
// one is still running. A resume follows either way.
gboolean gp_persistent_clear(gp_gpu *gpu);

// The device's operations of the same names.
gboolean gp_persistent_park(gp_device *device, GError **error);
void gp_persistent_try_park(gp_device *device);
double gp_persistent_resume(gp_device *device);

// Frees `memory` with the kernels parked: now, or if one will not park, the next time that all do.
void gp_persistent_free_beside(gp_gpu *gpu, CUdeviceptr memory);

#endif
