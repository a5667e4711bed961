// Launches the kernels of runtime_kernels/builtin.cu.
#ifndef GP_DEVICE_GPU_OPERATIONS_H
#define GP_DEVICE_GPU_OPERATIONS_H

#include "device/gpu/gpu.h"

// Makes their handles.
void gp_operations_declare(gp_gpu *gpu);

gboolean gp_operations_warm(gp_device *device, const gp_operation *operation, GError **error);
gboolean gp_operations_launch(gp_device *device, const gp_operation *operation,
                              plugin_stream stream, GError **error);

#endif
