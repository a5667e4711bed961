// Enough memory handling to run on either device with no other CUDA code. Memory from cudaMalloc()
// or a framework serves just as well. The rules in plugin.h apply.
#ifndef GPUPLUG_BUFFER_H
#define GPUPLUG_BUFFER_H

#include <gpuplug/error.h>

// Stores uninitialised memory of the runtime's device, or NULL for 0 bytes. The caller frees it
// with plugin_free() before destroying the runtime.
PLUGIN_API plugin_status plugin_allocate(plugin_runtime *runtime, size_t bytes, void **buffer,
                                         plugin_error **error);

// Accepts a NULL buffer. No work may still be using it. Like plugin_allocate(), it parks persistent
// kernels for a moment.
PLUGIN_API void plugin_free(plugin_runtime *runtime, void *buffer);

// Copies in any direction between host and device memory, ordered in `stream`. Keep both ends valid
// until plugin_wait().
PLUGIN_API plugin_status plugin_copy(plugin_runtime *runtime, void *to, const void *from,
                                     size_t bytes, plugin_stream stream, plugin_error **error);

// Waits for `stream`. Returns PLUGIN_ERROR_CALL, once, if any work has called a bad slot.
PLUGIN_API plugin_status plugin_wait(plugin_runtime *runtime, plugin_stream stream,
                                     plugin_error **error);

#endif
