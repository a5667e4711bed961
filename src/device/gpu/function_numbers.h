// The numbers that stand for functions in rewritten code: see runtime_kernels/pointers.h. A number
// is never given to another function, so a pointer that has gone stale leads nowhere.
#ifndef GP_DEVICE_GPU_FUNCTION_NUMBERS_H
#define GP_DEVICE_GPU_FUNCTION_NUMBERS_H

#include "device/gpu/gpu.h"

typedef struct gp_function_numbers gp_function_numbers;

gp_function_numbers *gp_function_numbers_new(void);
void gp_function_numbers_free(gp_function_numbers *numbers);

// From 1.
guint gp_function_number(gp_gpu *gpu, const gp_image *image, const gp_function *function);

// The device's operation.
char *gp_explain_pointer(gp_device *device, guint64 pointer);

#endif
