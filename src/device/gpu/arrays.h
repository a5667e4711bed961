// Launches the kernels for arrays of any type.
#ifndef GP_DEVICE_GPU_ARRAYS_H
#define GP_DEVICE_GPU_ARRAYS_H

#include "array/plan.h"
#include "device/gpu/gpu.h"

// A handle for a variant's kernel, which the generation must have before its first use.
gp_kernel *gp_array_kernel_new(gp_gpu *gpu, const gp_array_variant *variant, const char *name);

// With a warm kernel for each pass, and under gp_device_submit().
gboolean gp_arrays_launch(gp_gpu *gpu, const gp_array_plan *plan, gp_kernel *const *kernels,
                          plugin_stream stream, GError **error);

#endif
