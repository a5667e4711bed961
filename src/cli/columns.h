// Arrays as text: a line for each element, and a column for each number in it. A complex number has
// two, and a struct those of its members.
#ifndef GP_CLI_COLUMNS_H
#define GP_CLI_COLUMNS_H

#include "cli/arguments.h"
#include "cli/array.h"

// Refuses elements that text cannot hold. `option` is what takes them instead.
gboolean cli_columns_check(const plugin_element *const *elements, size_t count, const char *option,
                           json_t **failure);

// The inputs, from --values or standard input. `function` says what takes them, as in "'f' is a
// float(float)". The caller frees the list.
GPtrArray *cli_columns_read(const cli_arguments *arguments, const plugin_array_signature *signature,
                            const char *function, json_t **failure);

// Prints row-major arrays of one shape side by side, on standard output.
void cli_columns_print(const GPtrArray *arrays);

#endif
