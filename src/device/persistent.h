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

gboolean gp_persistent_park(gp_device *device, GError **error);
double gp_persistent_resume(gp_device *device);

#endif
