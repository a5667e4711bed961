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
// each element. A value that the type cannot hold is refused. NULL restores the initial value.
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

// Copies bytes in, for structs and pointers. `size` must be the size of the whole.
PLUGIN_API plugin_status plugin_write(plugin_runtime *runtime, const char *name, const void *bytes,
                                      size_t size, plugin_stream stream, plugin_error **error);

// Copies bytes out. `size` must be the size of the whole.
PLUGIN_API plugin_status plugin_read(plugin_runtime *runtime, const char *name, void *bytes,
                                     size_t size, plugin_stream stream, plugin_error **error);

#endif
