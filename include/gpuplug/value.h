// Reading and writing variables and parameters by name. The rules in plugin.h apply.
//
// A name is "instance.parameter" or "function.parameter", "plugin/variable", or a variable's own
// name: the dispatcher's if it has one, or else the only plugin's that has. Nothing is compiled.
// Each call is ordered in `stream`, which must not be capturing; the reads wait for it, and the
// writes have taken their bytes when they return. What is set is set again when its plugin is
// edited or rolled back.
#ifndef GPUPLUG_VALUE_H
#define GPUPLUG_VALUE_H

#include <gpuplug/error.h>

// Converts `text` to the declared type: "0.5", "true", "0x10", or "1, 2, 3" with one number for
// each element. A value that the type cannot hold is refused. A function pointer takes the name of
// a slot, as if from plugin_function_pointer(). NULL restores the initial value.
PLUGIN_API plugin_status plugin_set(plugin_runtime *runtime, const char *name, const char *text,
                                    plugin_stream stream, plugin_error **error);

// The same for `count` numbers.
PLUGIN_API plugin_status plugin_set_numbers(plugin_runtime *runtime, const char *name,
                                            const double *numbers, size_t count,
                                            plugin_stream stream, plugin_error **error);

// Stores the value as text that plugin_set() reads back exactly. The caller frees it with free().
PLUGIN_API plugin_status plugin_get(plugin_runtime *runtime, const char *name, char **text,
                                    plugin_stream stream, plugin_error **error);

// Stores the value as doubles. `count` must be the number of its elements.
PLUGIN_API plugin_status plugin_get_numbers(plugin_runtime *runtime, const char *name,
                                            double *numbers, size_t count, plugin_stream stream,
                                            plugin_error **error);

// Copies bytes in, for structs and pointers. `size` must be the size of the whole. Over 64 KiB, a
// kept or dispatcher's variable gets them with no copy on the host, and the call waits for
// `stream`.
PLUGIN_API plugin_status plugin_write(plugin_runtime *runtime, const char *name, const void *bytes,
                                      size_t size, plugin_stream stream, plugin_error **error);

// Copies bytes out. `size` must be the size of the whole.
PLUGIN_API plugin_status plugin_read(plugin_runtime *runtime, const char *name, void *bytes,
                                     size_t size, plugin_stream stream, plugin_error **error);

// The same two for `size` bytes from `offset`, which must lie within the whole.
PLUGIN_API plugin_status plugin_write_at(plugin_runtime *runtime, const char *name, size_t offset,
                                         const void *bytes, size_t size, plugin_stream stream,
                                         plugin_error **error);
PLUGIN_API plugin_status plugin_read_at(plugin_runtime *runtime, const char *name, size_t offset,
                                        void *bytes, size_t size, plugin_stream stream,
                                        plugin_error **error);

// Stores the device address of a __device__ or __managed__ variable, and its size unless `size` is
// NULL. The address holds across every commit, until an edit changes the size or the variable goes.
// What is written through it is not set again after an edit. From the first call on, a commit
// returns only when its own writes have run, so the program's copies and kernels come after them.
// Needs a GPU; a __constant__ variable, or one in code without PTX, has no such address.
PLUGIN_API plugin_status plugin_variable_address(plugin_runtime *runtime, const char *name,
                                                 void **address, size_t *size,
                                                 plugin_error **error);

#endif
