// The forms of loaded code from which a generation with inlined slots is linked. A failure's
// message says why that code cannot be inlined.
#ifndef GP_TOOLCHAIN_LINK_LTO_H
#define GP_TOOLCHAIN_LINK_LTO_H

#include "toolchain/toolchain.h"

// A dispatcher's LTO-IR.
GBytes *gp_dispatcher_lto(const gp_toolchain *toolchain, const gp_source *source,
                          const gp_object *object, GError **error);

// A plugin's LTO-IR, with a pin for each of `pins`, which pair a named slot with an export.
// `wrapped` gets the description of that form, whose symbols differ from the object's.
GBytes *gp_plugin_lto(const gp_toolchain *toolchain, const gp_source *source,
                      const gp_object *object, const plugin_pair *pins, gp_object **wrapped,
                      GError **error);

#endif
