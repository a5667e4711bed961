// What the files of the CUDA device share.
#ifndef GP_DEVICE_GPU_GPU_H
#define GP_DEVICE_GPU_GPU_H

#include "device/device.h"
#include "device/gpu/driver.h"

typedef struct gp_context gp_context;
typedef struct gp_kernel gp_kernel;

// A loaded module with its table.
typedef struct gp_module {
    gp_generation generation;
    CUmodule module;
    struct gp_table *table;
    struct gp_placement *placement;
    _Atomic(plugin_slot) *targets; // by slot: what the table will hold once the streams catch up
    guint preloaded;               // the GPU's `warmed` when its kernels were loaded
    CUevent drained;               // once retired: the work that passed the gate before is complete

    // Under the GPU's lock.
    GPtrArray *captures; // of gp_capture
    // The CUfunctions that have been launched. NULL unless a first launch can wait for running
    // kernels.
    GHashTable *launched;

    guint holders; // library graphs that point at it
} gp_module;

typedef struct gp_gpu {
    gp_device device;
    gp_driver cu;
    plugin_limits limits;
    CUcontext context;
    gp_context *shared;
    unsigned long long signals_id; // the driver's number for that allocation
    CUdevice ordinal;
    gboolean retained;
    gboolean abandoned; // at its end a kernel would not park, so nothing can be released
    int multiprocessors;
    CUstream stream;   // for loads and commits
    CUevent committed; // in that stream, after the latest commit
    struct gp_streams *streams;
    struct gp_homes *homes;
    struct gp_function_numbers *functions;
    struct gp_specialised *specialised;
    GArray *spare_blocks;               // of gp_block, under the lock
    _Atomic(CUmodule) program;          // the program's own module, whose variables serve as homes
    atomic_bool addresses_shared;       // the program has been told where a variable is
    _Atomic(guint64) attribute_changes; // of any kernel
    gp_kernel *operations[GP_OPERATION_KINDS][2];

    gp_mutex lock;      // never held across a call that can block
    GPtrArray *retired; // of gp_module
    GPtrArray *kernels; // of gp_kernel
    GPtrArray *scratch; // of gp_scratch

    // From begin_commit to end_commit.
    gboolean commit_parked, commit_tracked;
    struct gp_table *larger_table;

    guint warmed; // counts the handles that are in use; under the context's park lock
} gp_gpu;

// Calls the driver, and turns a failure into an error, or into the device's fault.
#define GP_CU(gpu, error, function, ...)                                                           \
    gp_gpu_check(gpu, (gpu)->cu.function(__VA_ARGS__), "cu" #function, error)
gboolean gp_gpu_check(gp_gpu *gpu, CUresult result, const char *function, GError **error);

// Copies from pageable memory, and returns without waiting for the stream's earlier work.
gboolean gp_upload(gp_gpu *gpu, CUdeviceptr to, const void *from, size_t size, CUstream stream,
                   GError **error);

static inline gp_module *gp_live_module(const gp_gpu *gpu) {
    return (gp_module *)gpu->device.live;
}

static inline CUdeviceptr gp_address_of(const void *pointer) {
    return (CUdeviceptr)(uintptr_t)pointer;
}

static inline void *gp_pointer_at(CUdeviceptr address) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the host never follows it
    return (void *)(uintptr_t)address;
}

#endif
