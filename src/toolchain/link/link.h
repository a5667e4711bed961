// Objects -> image.
#ifndef GP_TOOLCHAIN_LINK_LINK_H
#define GP_TOOLCHAIN_LINK_LINK_H

#include "toolchain/toolchain.h"

// One object's part in a link.
typedef struct gp_part {
    const gp_source *source;
    gp_object *object;
    GBytes *lto; // if set, what is linked in place of the object's cubin
} gp_part;

// Who is to blame for a failed link, where the linker lets that be known.
typedef struct gp_link_blame {
    gboolean refused; // by the linker, which did not just run out of time or die
    const gp_source *source;
    unsigned registers; // if not 0, the cap under which that source would fit its callers
} gp_link_blame;

// Checks what the linker would let through, such as a symbol that is defined twice or declared with
// another size, and links. `registers` caps what LTO compiles. The parts that have LTO-IR must
// have the same gp_arithmetic.
gp_cubin *gp_link(const gp_toolchain *toolchain, const GArray *parts, unsigned registers,
                  gp_link_blame *blame, GError **error);

#endif
