// The library's own kernels. They take device memory of any count and any natural alignment, and
// are ordered in `stream`. The memory stays the caller's, and must be valid until the stream has
// run the operation. An output may be one of the inputs, but must not overlap one otherwise. A slot
// of another interface is refused at once. The rules in plugin.h apply.
//
// plugin_array_map() covers the maps and zips, and plugin_array_reduce() the reductions, for any
// types and strides: see array.h. These remain the quicker start for floats and doubles, since they
// compile nothing at first use, and run at full speed through the table, without inlining. Only
// these have plugin_map_each().
#ifndef GPUPLUG_OPERATIONS_H
#define GPUPLUG_OPERATIONS_H

#include <gpuplug/error.h>

// output[i] = function(input[i]), for a float(float).
PLUGIN_API plugin_status plugin_map(plugin_runtime *runtime, plugin_slot function,
                                    const float *input, float *output, size_t count,
                                    plugin_stream stream, plugin_error **error);

// The same for a double(double).
PLUGIN_API plugin_status plugin_map_double(plugin_runtime *runtime, plugin_slot function,
                                           const double *input, double *output, size_t count,
                                           plugin_stream stream, plugin_error **error);

// output[i] = function(left[i], right[i]), for a float(float, float).
PLUGIN_API plugin_status plugin_zip(plugin_runtime *runtime, plugin_slot function,
                                    const float *left, const float *right, float *output,
                                    size_t count, plugin_stream stream, plugin_error **error);

// The same for a double(double, double).
PLUGIN_API plugin_status plugin_zip_double(plugin_runtime *runtime, plugin_slot function,
                                           const double *left, const double *right, double *output,
                                           size_t count, plugin_stream stream,
                                           plugin_error **error);

// Folds `initial` and then the input, in order, into *result, which is device memory. The
// float(float, float) must be associative; it need not be commutative.
PLUGIN_API plugin_status plugin_reduce(plugin_runtime *runtime, plugin_slot function, float initial,
                                       const float *input, float *result, size_t count,
                                       plugin_stream stream, plugin_error **error);

// The same for a double(double, double).
PLUGIN_API plugin_status plugin_reduce_double(plugin_runtime *runtime, plugin_slot function,
                                              double initial, const double *input, double *result,
                                              size_t count, plugin_stream stream,
                                              plugin_error **error);

// output[i] = functions[i](input[i]), for float(float) slots in device memory. A bad slot gives 0,
// and PLUGIN_ERROR_CALL from the next launch or wait.
PLUGIN_API plugin_status plugin_map_each(plugin_runtime *runtime, const plugin_slot *functions,
                                         const float *input, float *output, size_t count,
                                         plugin_stream stream, plugin_error **error);

// The same for double(double) slots.
PLUGIN_API plugin_status plugin_map_each_double(plugin_runtime *runtime,
                                                const plugin_slot *functions, const double *input,
                                                double *output, size_t count, plugin_stream stream,
                                                plugin_error **error);

#endif
