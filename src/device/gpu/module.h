// Loads a generation's module, finds its symbols, and unloads it once nothing can reach it.
#ifndef GP_DEVICE_GPU_MODULE_H
#define GP_DEVICE_GPU_MODULE_H

#include "device/gpu/gpu.h"

gp_generation *gp_module_load(gp_device *device, gp_image *image, GError **error);
void gp_module_discard(gp_device *device, gp_generation *generation);

gboolean gp_module_is_loaded(gp_gpu *gpu, const struct CUmod_st *module);

// For the device's end, when all its work is done. FALSE if a graph keeps one loaded.
gboolean gp_modules_unload_all(gp_gpu *gpu);

#endif
