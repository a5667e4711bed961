// A runtime for each context that the program uses: starting it, and ending it at a reset or exit.
#ifndef GP_CUDART_DEVICES_H
#define GP_CUDART_DEVICES_H

#include "cudart/driver.h"
#include "cudart/registry.h"
#include "cudart/wrap.h"

#include <gpuplug/adapter.h>
#include <gpuplug/control.h>
#include <stdatomic.h>

// A kernel on one device.
typedef struct gp_cudart_handle {
    atomic_bool known;
    plugin_kernel *_Atomic kernel;   // NULL if it runs from the program's own module
    CUfunction _Atomic own_function; // in that module, once a graph has needed it
} gp_cudart_handle;

// Never freed. It no longer changes once it is in the list, apart from its handles and its end.
typedef struct gp_cudart_device {
    unsigned long long id; // of the context; a reset gives it a new one
    CUcontext context;
    CUmodule module;         // the program's own
    plugin_runtime *runtime; // NULL if it could not start, and the program then runs without it
    plugin_error *failure;   // why not
    plugin_control *control;
    plugin_event_callback on_event;
    void *user;
    gp_cudart_handle *handles; // in the order of the program's kernels
    atomic_bool ended;
    struct gp_cudart_device *next;
} gp_cudart_device;

// The calling thread's device, if its runtime is running.
gp_cudart_device *gp_cudart_running_device(void);

// Its runtime, or NULL. This also works once the context has faulted.
plugin_runtime *gp_cudart_runtime_of_context(void);

// The same, but the runtime is started if need be. That must come before the program's first use
// of its device code, since it turns the function pointers in its variables into numbers.
gp_cudart_device *gp_cudart_start_device(void);

// The running device that has this as the program's own module or as a generation's, or NULL.
gp_cudart_device *gp_cudart_device_of(CUmodule module);

static inline gp_cudart_handle *gp_cudart_handle_of(const gp_cudart_device *device,
                                                    const gp_cudart_kernel *kernel) {
    return &device->handles[kernel - gp_cudart_own_program()->kernels];
}

// Stores the kernel's handle, or NULL for a kernel that cannot reach a plugin.
cudaError_t gp_cudart_kernel_on(gp_cudart_device *device, const gp_cudart_kernel *kernel,
                                plugin_kernel **handle);

// For a device that is about to be reset.
void gp_cudart_end_device(gp_cudart_device *device);

#endif
