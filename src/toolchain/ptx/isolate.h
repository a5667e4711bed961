// Keeps separately compiled sources apart, by editing their PTX. The linker would merge or clash on
// any name that two of them define, and wrapping a source in a namespace can change its meaning.
#ifndef GP_TOOLCHAIN_PTX_ISOLATE_H
#define GP_TOOLCHAIN_PTX_ISOLATE_H

#include "base/file.h"

typedef struct gp_isolation {
    const char *suffix; // goes after each symbol that the module defines
    // As for a dispatcher: what other code can name is kept, under its own name.
    gboolean dispatcher;
    // The C++ names of variables whose definitions become declarations; ends at NULL. May be NULL.
    const char *const *shared_variables;
    const char *const *held_functions; // the same, of functions that are kept although unused
    // If not NULL, the symbols of the only kernels that are kept for their own sake. Every variable
    // is then kept too, since other files may need it.
    const char *const *kernels;
} gp_isolation;

// Returns the PTX, isolated, and without what nothing can reach. `shape`, unless NULL, gets a
// digest of its code and data that ignores symbols' names and lines.
char *gp_ptx_isolate(const char *ptx, const gp_isolation *how, gp_digest *shape);

#endif
