// The CUDA driver, opened at run time so that everything else works without it.
#ifndef GP_DEVICE_GPU_DRIVER_H
#define GP_DEVICE_GPU_DRIVER_H

#include <cuda.h>
#include <cudaTypedefs.h>
#include <glib.h>

// Each function is pinned to a version, since newer ones change the arguments under the same name.
#define GP_DRIVER_FUNCTIONS(X)                                                                     \
    X(Init, 2000)                                                                                  \
    X(GetErrorName, 6000)                                                                          \
    X(GetErrorString, 6000)                                                                        \
    X(DeviceGet, 2000)                                                                             \
    X(DeviceGetCount, 2000)                                                                        \
    X(DeviceGetName, 2000)                                                                         \
    X(DeviceGetAttribute, 2000)                                                                    \
    X(DevicePrimaryCtxRetain, 7000)                                                                \
    X(DevicePrimaryCtxRelease, 11000)                                                              \
    X(CtxGetCurrent, 4000)                                                                         \
    X(CtxPushCurrent, 4000)                                                                        \
    X(CtxPopCurrent, 4000)                                                                         \
    X(CtxGetDevice, 2000)                                                                          \
    X(CtxGetId, 12000)                                                                             \
    X(CtxGetLimit, 3010)                                                                           \
    X(CtxSetLimit, 3010)                                                                           \
    X(ThreadExchangeStreamCaptureMode, 10010)                                                      \
    X(ModuleLoadData, 2000)                                                                        \
    X(ModuleUnload, 2000)                                                                          \
    X(ModuleGetGlobal, 3020)                                                                       \
    X(ModuleGetFunction, 2000)                                                                     \
    X(FuncGetAttribute, 2020)                                                                      \
    X(FuncSetAttribute, 9000)                                                                      \
    X(FuncGetParamInfo, 12040)                                                                     \
    X(OccupancyMaxActiveBlocksPerMultiprocessor, 6050)                                             \
    X(LaunchKernelEx, 11060)                                                                       \
    X(MemAlloc, 3020)                                                                              \
    X(MemAllocManaged, 6000)                                                                       \
    X(MemsetD8Async, 3020)                                                                         \
    X(MemFree, 3020)                                                                               \
    X(MemHostAlloc, 2020)                                                                          \
    X(MemFreeHost, 2000)                                                                           \
    X(PointerGetAttribute, 4000)                                                                   \
    X(MemcpyAsync, 4000)                                                                           \
    X(StreamCreate, 2000)                                                                          \
    X(StreamDestroy, 4000)                                                                         \
    X(StreamGetId, 12000)                                                                          \
    X(StreamIsCapturing, 10000)                                                                    \
    X(StreamGetCaptureInfo, 12030)                                                                 \
    X(StreamSynchronize, 2000)                                                                     \
    X(StreamWaitEvent, 3020)                                                                       \
    X(StreamWriteValue32, 11070)                                                                   \
    X(EventCreate, 2000)                                                                           \
    X(EventDestroy, 4000)                                                                          \
    X(EventRecord, 2000)                                                                           \
    X(EventQuery, 2000)                                                                            \
    X(EventSynchronize, 2000)                                                                      \
    X(UserObjectCreate, 11030)                                                                     \
    X(UserObjectRelease, 11030)                                                                    \
    X(GraphRetainUserObject, 11030)                                                                \
    X(GraphClone, 10000)                                                                           \
    X(GraphNodeFindInClone, 10000)                                                                 \
    X(GraphDestroy, 10000)                                                                         \
    X(GraphGetNodes, 10000)                                                                        \
    X(GraphNodeGetType, 10000)                                                                     \
    X(GraphChildGraphNodeGetGraph, 10000)                                                          \
    X(GraphKernelNodeGetParams, 12000)                                                             \
    X(GraphKernelNodeSetParams, 12000)                                                             \
    X(GraphInstantiateWithFlags, 11040)                                                            \
    X(GraphExecUpdate, 12000)                                                                      \
    X(GraphExecDestroy, 10000)                                                                     \
    X(GraphLaunch, 10000)

typedef struct gp_driver {
    int version;
    int gpus;
#define GP_DRIVER_FIELD(name, version) PFN_cu##name##_v##version name;
    GP_DRIVER_FUNCTIONS(GP_DRIVER_FIELD)
#undef GP_DRIVER_FIELD
} gp_driver;

// Fills the table and initialises the driver, or fails with PLUGIN_ERROR_NO_DEVICE and what to do.
// `version` is filled in even for a driver that is too old.
gboolean gp_driver_open(gp_driver *driver, GError **error);

// "an illegal memory access was encountered (CUDA_ERROR_ILLEGAL_ADDRESS)"
char *gp_driver_describe(const gp_driver *driver, CUresult result);

// Stores a GPU's name and its architecture, such as "sm_90", for the caller to free.
CUresult gp_driver_identify(const gp_driver *driver, CUdevice device, char **name,
                            char **architecture);

#endif
