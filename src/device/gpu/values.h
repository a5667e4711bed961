// Rebinds, and reads and writes of values, in the program's own streams. These are the device's
// operations.
#ifndef GP_DEVICE_GPU_VALUES_H
#define GP_DEVICE_GPU_VALUES_H

#include "device/gpu/gpu.h"

gboolean gp_values_bind(gp_device *device, plugin_slot slot, plugin_slot target,
                        plugin_stream stream, GError **error);
gboolean gp_values_write(gp_device *device, gp_place place, size_t offset, const void *bytes,
                         size_t size, plugin_stream stream, GError **error);
gboolean gp_values_read(gp_device *device, const gp_variable *variable, size_t offset, void *bytes,
                        size_t size, plugin_stream stream, GError **error);
void *gp_values_address(gp_device *device, const gp_variable *variable, GError **error);

#endif
