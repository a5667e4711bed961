// The driver's functions, as the CUDA runtime finds them, so that a program needs no -lcuda.
#ifndef GP_CUDART_DRIVER_H
#define GP_CUDART_DRIVER_H

#include <cuda.h>

#define GP_CUDART_DRIVER_CALLS(X)                                                                  \
    X(CtxGetCurrent)                                                                               \
    X(CtxGetId)                                                                                    \
    X(FuncGetModule)                                                                               \
    X(FuncGetName)                                                                                 \
    X(GraphAddKernelNode)                                                                          \
    X(GraphExecKernelNodeSetParams)                                                                \
    X(GraphKernelNodeGetParams)                                                                    \
    X(KernelGetFunction)                                                                           \
    X(ModuleGetFunction)

typedef struct gp_cudart_driver {
#define GP_MEMBER(name) __typeof__(cu##name) *(name);
    GP_CUDART_DRIVER_CALLS(GP_MEMBER)
#undef GP_MEMBER
} gp_cudart_driver;

// NULL if there is no driver.
const gp_cudart_driver *gp_cudart_cu(void);

#endif
