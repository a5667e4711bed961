// Launching the dispatcher's kernels. Launches may be captured into a graph. The rules in plugin.h
// apply.
//
// A program that is linked with gpuplug-cudart keeps its <<<>>>, and needs this header only for
// persistent kernels and for kernels in plugins: see cudart.h. In any other, a kernel that calls
// plugins must be launched from here.
#ifndef GPUPLUG_KERNEL_H
#define GPUPLUG_KERNEL_H

#include <gpuplug/error.h>

// Follows its kernel from generation to generation. Owned by the runtime, for its life.
typedef struct plugin_kernel plugin_kernel;

// A kernel that runs until it is asked to park.
typedef struct plugin_persistent plugin_persistent;

// Unlike other options, it cannot be NULL.
typedef struct plugin_launch_config {
    size_t size;
    unsigned grid[3]; // a zero in the second or third place counts as 1; in the first, as no work
    unsigned block[3];
    unsigned shared_bytes; // dynamic shared memory
    plugin_stream stream;
    bool cooperative;
    unsigned cluster[3];
    const struct CUlaunchAttribute_st *attributes; // any others, as for cuLaunchKernelEx()
    unsigned attribute_count;
} plugin_launch_config;

// What plugin_launch_converted() is told about a value.
typedef enum plugin_argument_kind {
    PLUGIN_ARGUMENT_BYTES = 0, // a struct, or anything else that is only to be copied
    PLUGIN_ARGUMENT_SIGNED = 1,
    PLUGIN_ARGUMENT_UNSIGNED = 2, // bool too
    PLUGIN_ARGUMENT_FLOATING = 3,
    PLUGIN_ARGUMENT_POINTER = 4,
} plugin_argument_kind;

// Finds a kernel by its C++ name ("step", "physics::step", "step<double>"; "step(float*, int)"
// among overloads), or by the name of a slot that holds one, whose binding it then follows. A
// template instance that dispatcher source does not have yet is compiled, in a new generation.
PLUGIN_API plugin_status plugin_kernel_get(plugin_runtime *runtime, const char *name,
                                           plugin_kernel **kernel, plugin_error **error);

// Launches the kernel in the current generation. `arguments` points at each argument, as for
// cuLaunchKernel(). It never waits on a compile. If earlier work has called a bad slot, it returns
// PLUGIN_ERROR_CALL, once, and launches nothing. If an edit has changed the number, sizes or types
// of the kernel's arguments, it returns PLUGIN_ERROR_CONFLICT until plugin_kernel_get() is called
// for that name again.
PLUGIN_API plugin_status plugin_launch(plugin_kernel *kernel, const plugin_launch_config *config,
                                       void *const *arguments, plugin_error **error);

// The same, but refused only if the kernel does not take `count` arguments of these `sizes`.
PLUGIN_API plugin_status plugin_launch_checked(plugin_kernel *kernel,
                                               const plugin_launch_config *config,
                                               void *const *arguments, const size_t *sizes,
                                               size_t count, plugin_error **error);

// The same, but each number is converted to the type that the kernel takes. One that the type
// cannot hold is refused, rounding apart, and so is a pointer for a floating type or the reverse.
// Integers of the right size are passed as they are. So is every argument of an extern "C" kernel
// that is not in a slot, since only their sizes are known.
PLUGIN_API plugin_status plugin_launch_converted(plugin_kernel *kernel,
                                                 const plugin_launch_config *config,
                                                 void *const *arguments, const size_t *sizes,
                                                 const plugin_argument_kind *kinds, size_t count,
                                                 plugin_error **error);

// Sets a CUfunction_attribute, now and in every later generation.
PLUGIN_API plugin_status plugin_kernel_set_attribute(plugin_kernel *kernel, int attribute,
                                                     int value, plugin_error **error);

// Reads a CUfunction_attribute. Registers and stack depend on the plugins that are loaded.
PLUGIN_API plugin_status plugin_kernel_get_attribute(plugin_kernel *kernel, int attribute,
                                                     int *value, plugin_error **error);

// Stores how many blocks of this shape one multiprocessor holds, and how many the whole GPU does,
// in the current generation. Either result may be NULL.
PLUGIN_API plugin_status plugin_kernel_occupancy(plugin_kernel *kernel, unsigned block_threads,
                                                 size_t shared_bytes, unsigned *per_multiprocessor,
                                                 unsigned *per_device, plugin_error **error);

// Launches a kernel that polls plugin_should_park() and returns when told to. Around each change
// the library parks it, and launches it again with copies of the same arguments and attributes, so
// it must keep its progress in memory, and cope with starting when its work is done. Give it a
// non-blocking stream of its own, which must outlive the handle. The caller ends it with
// plugin_persistent_stop(); until then a commit that removes it or changes its arguments is
// refused.
PLUGIN_API plugin_status plugin_persistent_launch(plugin_kernel *kernel,
                                                  const plugin_launch_config *config,
                                                  void *const *arguments,
                                                  plugin_persistent **persistent,
                                                  plugin_error **error);

// Parks the kernel for good, and frees the handle, also on failure. Accepts NULL.
PLUGIN_API plugin_status plugin_persistent_stop(plugin_persistent *persistent,
                                                plugin_error **error);

#endif
