// Tells a typing mistake, which the other compiler would only refuse again, from a difference
// between the two.
#ifndef GP_TOOLCHAIN_COMPILER_MISTAKES_H
#define GP_TOOLCHAIN_COMPILER_MISTAKES_H

#include "toolchain/source/includes.h"

// Whether the first error in a compiler's log is sure to be the source's own.
gboolean gp_is_plain_mistake(const char *log, gp_includes *includes);

#endif
