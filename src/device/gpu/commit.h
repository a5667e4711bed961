// Makes a loaded module live, or changes the live one. These are the device's operations.
#ifndef GP_DEVICE_GPU_COMMIT_H
#define GP_DEVICE_GPU_COMMIT_H

#include "device/gpu/gpu.h"

gboolean gp_commit_begin(gp_device *device, const gp_update *update, GError **error);
gboolean gp_commit_publish(gp_device *device, gp_generation *generation, const gp_update *update,
                           const gp_handover *handover, guint *left_behind, GError **error);
double gp_commit_end(gp_device *device);

#endif
