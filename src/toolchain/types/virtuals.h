// Lists a class's virtual functions, of which debug information has no trace. A vtable names those
// that have a body, an error names the pure ones, and a pointer to each gives its place and type.
#ifndef GP_TOOLCHAIN_TYPES_VIRTUALS_H
#define GP_TOOLCHAIN_TYPES_VIRTUALS_H

#include "toolchain/types/debug_info.h"
#include "toolchain/types/probes.h"

// The gp_virtuals of the class that the expression `type` names, or NULL while a probe for them is
// unanswered. `own` is its vtable in `info`, or NULL; a final class needs that.
GArray *gp_virtuals_of(gp_probes *probes, const gp_debug_info *info, const char *type,
                       const gp_symbol *own);

// Where "(int) const" starts in "Shape::area(int) const"; at the end if it has no arguments.
const char *gp_arguments_in(const char *function);

#endif
