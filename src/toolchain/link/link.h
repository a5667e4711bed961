// Objects -> image.
#ifndef GP_TOOLCHAIN_LINK_LINK_H
#define GP_TOOLCHAIN_LINK_LINK_H

#include "toolchain/toolchain.h"
#include "toolchain/types/types.h"

// One object's part in a link.
typedef struct gp_part {
    const gp_source *source;
    gp_object *object;
    gp_types *types; // or NULL

    // Set for a part that goes through LTO, and is linked within the merged object.
    GBytes *lto;
    gp_object *wrapped; // a plugin's symbols there, which differ from the object's
    gboolean exposed;   // a plugin's names there are its own, so they may clash with others
} gp_part;

// The object that has the part's symbols under the names that they have in the link, suffix aside.
static inline const gp_object *gp_part_form(const gp_part *part) {
    return part->wrapped ? part->wrapped : part->object;
}

// Who is to blame for a failed link, where the linker lets that be known.
typedef struct gp_link_blame {
    gboolean refused; // by the linker, which did not just run out of time or die
    const gp_source *source;
    gboolean constants; // it has run out of constant memory
    unsigned registers; // if not 0, the cap under which that source would fit its callers
} gp_link_blame;

// Checks what the linker would let through, such as a symbol that is defined twice or declared with
// another size, and links. `merged` is the result of gp_link_merge(), if any part has LTO-IR.
gp_cubin *gp_link(const gp_toolchain *toolchain, const GArray *parts, const gp_object *merged,
                  gp_link_blame *blame, GError **error);

#endif
