// Loading and unloading code, one change at a time. Each call is a transaction of one item: when it
// returns, later launches see the change, and on failure the previous code keeps running.
// The driver makes each of them wait for the kernels that are running, and meanwhile holds up other
// threads' launches. The rules in plugin.h apply.
#ifndef GPUPLUG_LOAD_H
#define GPUPLUG_LOAD_H

#include <gpuplug/error.h>

// A trial that a plugin must pass, in a process of its own, before it goes live. It has either
// `expect` or `self_test`, and a list of them ends at one that has neither.
typedef struct plugin_check {
    const char *call;   // the function; in an interface's checks, NULL means each of them
    const char *with;   // its arguments, such as "0.5, 2"
    const char *expect; // its result
    // The allowed error, as a fraction of max(1, |expect|). Default: "1e-5", or "0" for an integer.
    const char *tolerance;
    // A __device__ function that returns true if all is well. In a plugin's checks it is
    // `bool name()`. In an interface's it is `bool name(plugin_ref<interface>)`, from its header.
    const char *self_test;
} plugin_check;

// Relative paths start at the working directory of the moment.
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): released fields keep their places
typedef struct plugin_load_options {
    size_t size;
    const char *name; // default: the file's stem
    // An interface's name, or a C++ function type; "__global__ void(...)" for a kernel. It is the
    // interface of the function named like the plugin, and of `functions` that give none.
    // Default: "float(float)".
    const char *interface;
    const plugin_pair *functions;     // what to export instead, as {function, interface or NULL}
    const plugin_pair *defines;       // {macro, value or NULL}
    const char *const *include_paths; // ends at NULL
    const char *standard;             // "c++17" (the default) or "c++20"
    bool fast_math;
    unsigned max_registers;       // default: 64 for a plugin, no cap for dispatcher source
    unsigned stack;               // bytes that a recursive plugin needs in a thread: 16,384
    const plugin_pair *variables; // {variable, text}, set as by plugin_set() before it goes live
    const char *const *keep;      // variables whose contents survive an edit; ends at NULL
    const plugin_check *checks;
    // Dispatcher source only: instances of template kernels, such as "step<double>", to compile now
    // and not when plugin_kernel_get() first names them. Ends at NULL.
    const char *const *kernels;
    // Plugins only: variables that the plugin defines, as a shared header does, but that are to be
    // the dispatcher's of the same names, as if they were declared extern. Ends at NULL.
    const char *const *share;
    // Plugins only: further files of the plugin, each compiled by itself: source, or compiled code
    // as for plugin_load(). Ends at NULL.
    const char *const *sources;
    // "nvrtc" or "nvcc". The default, "auto", takes NVRTC where it is known to agree with nvcc.
    const char *compiler;
    const char *const *flags; // for nvcc, one argument each; ends at NULL
    bool debug;               // as nvcc -G: not optimised or inlined, and with locals for cuda-gdb
} plugin_load_options;

// Give `signature`, `header` or both. With only a header, it declares the name by PLUGIN_INTERFACE.
typedef struct plugin_interface_options {
    size_t size;
    const char *signature;      // a C++ function type
    const char *header;         // included ahead of each plugin that is loaded with this interface
    const plugin_pair *defines; // given to those plugins
    const plugin_check *checks; // run on every function of this interface
} plugin_interface_options;

// Compiles `path` and makes its functions callable, replacing an earlier version of the same file.
// A name that another path holds is refused. Loading what is already live changes nothing.
PLUGIN_API plugin_status plugin_load(plugin_runtime *runtime, const char *path,
                                     const plugin_load_options *options, plugin_error **error);

// The same for source in memory. Its quoted includes are looked up in `include_paths` only.
PLUGIN_API plugin_status plugin_load_source(plugin_runtime *runtime, const char *name,
                                            const char *source, const plugin_load_options *options,
                                            plugin_error **error);

// Adds the program's own kernels: CUDA source, or the output of `nvcc -dc` (.o, .fatbin, .cubin,
// .ptx or .ltoir). Plugins may call its functions and read its variables. Loading the same path
// again replaces it, and its variables keep their contents if their types are unchanged.
// gpuplug-cudart covers this for the code that nvcc has linked into the program: see cudart.h.
PLUGIN_API plugin_status plugin_load_dispatcher(plugin_runtime *runtime, const char *path,
                                                const plugin_load_options *options,
                                                plugin_error **error);

// The same for source in memory.
PLUGIN_API plugin_status plugin_load_dispatcher_source(plugin_runtime *runtime, const char *name,
                                                       const char *source,
                                                       const plugin_load_options *options,
                                                       plugin_error **error);

// Removes a plugin or a part of the dispatcher, and empties its slots. Refused while a named slot
// or an instance refers to it.
PLUGIN_API plugin_status plugin_unload(plugin_runtime *runtime, const char *name,
                                       plugin_error **error);

// Returns to the plugin's previous good version without compiling, unless there has been a restart
// since; a second rollback undoes the first. For a watched file it holds until the file's content
// changes again.
PLUGIN_API plugin_status plugin_rollback(plugin_runtime *runtime, const char *name,
                                         plugin_error **error);

// Names an interface for later loads and lists.
PLUGIN_API plugin_status plugin_declare_interface(plugin_runtime *runtime, const char *name,
                                                  const plugin_interface_options *options,
                                                  plugin_error **error);

#endif
