// A function's static has no debug information and no name outside, so its probe goes beside it.
#ifndef GP_TOOLCHAIN_TYPES_LOCALS_H
#define GP_TOOLCHAIN_TYPES_LOCALS_H

#include <glib.h>

// `text` with a probe after each statement that seems to declare a static with one of `names`, and
// with its lines unchanged. A wrong guess is harmless or does not compile.
char *gp_probe_locals(const char *text, const char *const *names);

#endif
