// One bool, integer or real number of an array, to and from text.
#ifndef GP_CLI_SCALAR_H
#define GP_CLI_SCALAR_H

#include "base/number.h"

#include <gpuplug/array.h>

// Stores the value at `place`. Returns NULL, or else what is wrong, as words that follow the text
// in a message; the caller frees them.
char *cli_scalar_parse(const char *text, plugin_array_type type, void *place);

// The fewest digits that read back exactly.
gp_number_text cli_scalar_format(plugin_array_type type, const void *place);

#endif
