// Kernels that run until they are asked to park. A module load waits for running kernels, so they
// are parked around every change. The request is a plain store to mapped memory, since a copy could
// be held up too.
#ifndef GP_DEVICE_PERSISTENT_H
#define GP_DEVICE_PERSISTENT_H

#include "device/kernel.h"

typedef struct gp_persistent gp_persistent;

// These take the gate themselves.
gp_persistent *gp_persistent_launch(gp_gpu *gpu, gp_kernel *kernel,
                                    const plugin_launch_config *config, void *const *arguments,
                                    GError **error);
gboolean gp_persistent_stop(gp_gpu *gpu, gp_persistent *persistent, GError **error);

// While they are parked: whether each could be launched again from `module`.
gboolean gp_persistent_can_resume(gp_gpu *gpu, const gp_module *module, GError **error);

// For the device's end: asks any that did not stop to park, and forgets them.
void gp_persistent_clear(gp_gpu *gpu);

gboolean gp_persistent_park(gp_device *device, GError **error);
double gp_persistent_resume(gp_device *device);

#endif
