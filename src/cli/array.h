// Arrays in the command's own memory, and a function's results for them.
#ifndef GP_CLI_ARRAY_H
#define GP_CLI_ARRAY_H

#include "control/reply.h"

#include <gpuplug/array.h>

typedef struct cli_array {
    const plugin_element *element;
    int32_t ndim;
    int64_t shape[PLUGIN_MAX_AXES];
    gboolean column_major;
    size_t count; // of elements
    char *data;
} cli_array;

// Zeros in row-major order. It refuses a shape that memory cannot hold.
cli_array *cli_array_new(const plugin_element *element, int32_t ndim, const int64_t *shape,
                         json_t **failure);
void cli_array_free(cli_array *array);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cli_array, cli_array_free)

// An empty list that owns its cli_arrays.
GPtrArray *cli_arrays_new(void);

// The outputs for `inputs`, which are broadcast together. The caller frees the list.
GPtrArray *cli_arrays_apply(plugin_runtime *runtime, plugin_slot function,
                            const plugin_array_signature *signature, const GPtrArray *inputs,
                            json_t **failure);

#endif
