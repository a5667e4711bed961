// Keeps separately compiled sources apart, by editing their PTX. The linker would merge or clash on
// any name that two of them define, and wrapping a source in a namespace can change its meaning.
#ifndef GP_TOOLCHAIN_PTX_ISOLATE_H
#define GP_TOOLCHAIN_PTX_ISOLATE_H

#include "base/file.h"

// Returns the PTX without what nothing can reach, and with `suffix` after each symbol that it
// defines. With `shared`, as for a dispatcher, functions and variables that other code can name are
// kept, under their own names.
//
// `shape` gets a digest of the result's code and data that ignores symbols' names and lines.
char *gp_ptx_isolate(const char *ptx, const char *suffix, gboolean shared, gp_digest *shape);

#endif
