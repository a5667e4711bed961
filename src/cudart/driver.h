// The driver's functions, as the CUDA runtime finds them, so that a program needs no -lcuda.
#ifndef GP_CUDART_DRIVER_H
#define GP_CUDART_DRIVER_H

#include <cudaTypedefs.h>

// Each with the version of its form. The driver refuses a version that is later than its own, as
// that of the headers may be.
#define GP_CUDART_DRIVER_CALLS(X)                                                                  \
    X(CtxGetCurrent, 4000)                                                                         \
    X(CtxGetId, 12000)                                                                             \
    X(FuncGetModule, 11000)                                                                        \
    X(FuncGetName, 12030)                                                                          \
    X(GraphAddKernelNode, 12000)                                                                   \
    X(GraphExecKernelNodeSetParams, 12000)                                                         \
    X(GraphKernelNodeGetParams, 12000)                                                             \
    X(KernelGetFunction, 12000)                                                                    \
    X(ModuleGetFunction, 2000)

typedef struct gp_cudart_driver {
#define GP_MEMBER(name, version) PFN_cu##name##_v##version name;
    GP_CUDART_DRIVER_CALLS(GP_MEMBER)
#undef GP_MEMBER
} gp_cudart_driver;

// NULL if there is no driver to use. The second function then says why.
const gp_cudart_driver *gp_cudart_cu(void);
const char *gp_cudart_driver_problem(void);

#endif
