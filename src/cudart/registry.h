// The program's device code and kernels, as nvcc's start-up code registers them.
#ifndef GP_CUDART_REGISTRY_H
#define GP_CUDART_REGISTRY_H

#include <stddef.h>

typedef struct gp_cudart_kernel {
    const void *host; // the function that stands for it in host code
    const char *symbol;
    void *_Atomic own_handle; // the CUDA runtime's, once <<<>>> has asked for it
} gp_cudart_kernel;

typedef struct gp_cudart_program {
    const void *const *fatbins; // ends at NULL
    gp_cudart_kernel *kernels;
    size_t count;
} gp_cudart_program;

// NULL if nothing in this executable or shared library was built with -rdc=true.
const gp_cudart_program *gp_cudart_own_program(void);

// The kernel behind a host function, a handle from gp_cudart_add_alias(), or one of this function's
// own results, which needs no search. NULL for one that is not the program's.
const gp_cudart_kernel *gp_cudart_find_kernel(const void *handle);

void gp_cudart_note_own_handle(const gp_cudart_kernel *kernel, void *handle);

const gp_cudart_kernel *gp_cudart_find_symbol(const char *symbol);

// `owner` is NULL for a handle that belongs to no context.
void gp_cudart_add_alias(const void *handle, const gp_cudart_kernel *kernel, const void *owner);

// For aliases that have died with their context, whose addresses the driver may use again.
void gp_cudart_drop_aliases(const void *owner);

#endif
