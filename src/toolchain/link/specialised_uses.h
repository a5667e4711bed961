// Which of a generation's variables a specialised kernel means by its symbols.
#ifndef GP_TOOLCHAIN_LINK_SPECIALISED_USES_H
#define GP_TOOLCHAIN_LINK_SPECIALISED_USES_H

#include "toolchain/link/specialise.h"

// Sets `uses` and `objects` from `merged`, also on failure.
gboolean gp_find_uses(gp_specialised_code *code, const GArray *parts, GError **error);

#endif
