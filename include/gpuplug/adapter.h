// What a library needs to run a program's own device code through gpuplug, as gpuplug-cudart does
// for the CUDA runtime. A program has no use for it. The rules in plugin.h apply.
#ifndef GPUPLUG_ADAPTER_H
#define GPUPLUG_ADAPTER_H

#include <gpuplug/kernel.h>
#include <gpuplug/runtime.h>
#include <gpuplug/transaction.h>

struct CUfunc_st;
struct CUgraph_st;
struct CUmod_st;

typedef struct plugin_program_options {
    size_t size;
    // The program's relocatable fatbins, in place of those in the file; ends at NULL. They are not
    // copied, and must last until the runtime is stopped.
    const void *const *fatbins;
    // The program's own module, in the runtime's context. Its variables are then the very ones that
    // plugins and the runtime's kernels use.
    struct CUmod_st *module;
} plugin_program_options;

// Adds the device code of an executable, a shared library or a static library that was built with
// `nvcc -rdc=true`, as dispatcher code. Only the kernels that could reach a plugin are taken: those
// that call through a pointer or a slot, take the address of a function, or launch from the device.
// A runtime takes one program's module.
PLUGIN_API plugin_status plugin_transaction_load_program(plugin_transaction *transaction,
                                                         const char *path,
                                                         const plugin_program_options *options,
                                                         plugin_error **error);

// As plugin_kernel_get(), for the program's kernel with this symbol. It stores NULL, and succeeds,
// if that kernel was not taken.
PLUGIN_API plugin_status plugin_program_kernel(plugin_runtime *runtime, const char *symbol,
                                               plugin_kernel **kernel, plugin_error **error);

// Whether this is the module of one of the runtime's generations, live or not.
PLUGIN_API bool plugin_has_module(plugin_runtime *runtime, const struct CUmod_st *module);

// The live generation, which no commit replaces while a callback has it.
typedef struct plugin_work plugin_work;

// Returns whether it has launched the kernels that it asked for.
typedef bool (*plugin_work_callback)(plugin_work *work, void *user);

// For work that goes into no stream.
#define PLUGIN_NO_STREAM ((plugin_stream)(intptr_t)-1)

// Calls `callback`, which puts work into `stream` by the driver or the CUDA runtime, and orders
// that work against commits as a plugin_launch() is. The callback may use only the plugin_work
// functions. If one of those fails it must return at once, having done nothing: this then fails, or
// calls it again. Needs a GPU.
PLUGIN_API plugin_status plugin_submit(plugin_runtime *runtime, plugin_stream stream,
                                       plugin_work_callback callback, void *user,
                                       plugin_error **error);

// The kernel in this generation, or NULL on failure. A graph that captures it keeps it loaded.
PLUGIN_API struct CUfunc_st *plugin_work_function(plugin_work *work, plugin_kernel *kernel);

// The same for one launch, made in this callback, that is not cooperative. It may be a specialised
// kernel: see plugin_auto_inline().
PLUGIN_API struct CUfunc_st *plugin_work_launch_function(plugin_work *work, plugin_kernel *kernel);

// Parks the persistent kernels. Call it before anything that may wait for running kernels. False on
// failure.
PLUGIN_API bool plugin_work_park(plugin_work *work);

// Keeps this generation loaded for as long as `graph` exists, or for NULL, the context. False on
// failure.
PLUGIN_API bool plugin_work_retain(plugin_work *work, struct CUgraph_st *graph);

// Counts commits, as in plugin_report.
PLUGIN_API uint64_t plugin_work_generation(const plugin_work *work);

// For after a wait of the caller's own: fails as plugin_wait() does, without waiting.
PLUGIN_API plugin_status plugin_check_work(plugin_runtime *runtime, plugin_error **error);

// Ends watching and inlining, and refuses further changes, without waiting for kernels or freeing
// what they use. A background change is dropped once its compile has ended. It is for a process
// that is exiting. Close any control socket afterwards, since this ends its requests' waits.
PLUGIN_API void plugin_runtime_stop(plugin_runtime *runtime);

// Fails as the library's own functions do, with this message. Returns `status`.
PLUGIN_API plugin_status plugin_fail(plugin_status status, const char *message,
                                     plugin_error **error);

// The lines that `gpuplug serve` logs for an event, for the caller to free with free(). NULL for an
// event that it does not log.
PLUGIN_API char *plugin_event_format(const plugin_event *event);

#endif
