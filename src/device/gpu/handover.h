// Writes a module's table and variables: all of them when it goes live, and single ones afterwards.
#ifndef GP_DEVICE_GPU_HANDOVER_H
#define GP_DEVICE_GPU_HANDOVER_H

#include "device/gpu/gpu.h"

gboolean gp_handover_publish(gp_device *device, gp_generation *generation,
                             const gp_handover *handover, guint *left_behind, GError **error);
gboolean gp_handover_patch(gp_device *device, const gp_patch *patch, plugin_stream stream,
                           GError **error);
gboolean gp_handover_read(gp_device *device, gp_place place, void *bytes, plugin_stream stream,
                          GError **error);

#endif
