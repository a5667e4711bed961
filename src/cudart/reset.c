// cudaDeviceReset(), which ends the device's runtime. The next use of the device starts another.
#include "cudart/executables.h"

GP_WRAPPED(cudaDeviceReset);

cudaError_t wrap_cudaDeviceReset(void) {
    gp_cudart_device *device = gp_cudart_running_device();
    if (device) {
        gp_cudart_forget_executables(device);
        gp_cudart_end_device(device);
    }
    return real_cudaDeviceReset();
}
