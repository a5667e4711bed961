// Asks the compiler what type an interface is: only it knows what "int64_t(const real &)", or a
// header's name for a type, comes to.
#ifndef GP_TOOLCHAIN_PROBE_H
#define GP_TOOLCHAIN_PROBE_H

#include "toolchain/toolchain.h"

// The type's hash, or 0. `declared` is the interface that `text` names, or NULL.
guint64 gp_interface_type_of(const gp_toolchain *toolchain, const char *text,
                             const gp_interface *declared, GError **error);

#endif
