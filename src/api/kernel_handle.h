// A kernel handle, as the public API has it.
#ifndef GP_API_KERNEL_HANDLE_H
#define GP_API_KERNEL_HANDLE_H

#include "device/gpu/kernel.h"
#include "transaction/runtime.h"

struct plugin_kernel {
    plugin_runtime *runtime;
    gp_kernel *kernel; // NULL without a GPU, where a handle only shows that the kernel compiles
};

#endif
