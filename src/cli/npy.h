// NumPy's .npy files.
#ifndef GP_CLI_NPY_H
#define GP_CLI_NPY_H

#include "cli/array.h"

// The file must hold exactly `element`'s type. A struct whose members are all of one number type
// may also come as such numbers, along the last axis.
cli_array *cli_npy_read(const char *path, const plugin_element *element, json_t **failure);

gboolean cli_npy_write(const char *path, const cli_array *array, json_t **failure);

#endif
