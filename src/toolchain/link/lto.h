// The LTO-IR of loaded code, from which inlined code is linked. A failure's message says why that
// code cannot be inlined.
#ifndef GP_TOOLCHAIN_LINK_LTO_H
#define GP_TOOLCHAIN_LINK_LTO_H

#include "toolchain/link/link.h"

// Sets a dispatcher part's `lto`.
gboolean gp_dispatcher_lto(const gp_toolchain *toolchain, gp_part *part, GError **error);

// Sets a plugin part's `lto`, `wrapped` and `exposed`. Each of `pins` pairs the name of a function
// to define with the export that it is to return.
gboolean gp_plugin_lto(const gp_toolchain *toolchain, gp_part *part, const plugin_pair *pins,
                       GError **error);

static inline gp_piece gp_lto_piece(const gp_part *part) {
    return (gp_piece){part->source->code ? part->source->code_kind : GP_CODE_LTO_IR,
                      part->source->name, part->lto};
}

static inline gboolean gp_any_exposed(const GArray *parts) {
    gboolean exposed = FALSE;
    GP_EACH(const gp_part, part, parts)
        exposed |= part->exposed;
    return exposed;
}

// Fails with the linker's or the assembler's `failure`, in the users' terms.
gboolean gp_fail_to_link(const GError *failure, GError **error);

// Why no kernel can have this export of `source` inlined, or NULL.
const char *gp_inlining_obstacle(const gp_source *source, const gp_export *export);

#endif
