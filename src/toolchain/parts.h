// Plugins that come as compiled code, or as several files. Each file gives PTX, and the whole is
// assembled as one.
#ifndef GP_TOOLCHAIN_PARTS_H
#define GP_TOOLCHAIN_PARTS_H

#include "toolchain/compile.h"
#include "toolchain/object/fatbin.h"

typedef struct gp_plugin_file {
    gp_source *source;
    gp_object *object; // NULL for compiled code
    gp_embedded_ptx ptx;
} gp_plugin_file;

// The files of a source for which gp_has_parts() holds, compiled. The first has the exports. Adds
// what they read to `inputs`, also on failure.
GArray *gp_compile_files(const gp_toolchain *toolchain, const gp_source *source, GArray *inputs,
                         GError **error);

// gp_compile() for any source.
gp_object *gp_compile_all(const gp_toolchain *toolchain, const gp_source *source, gboolean *cached,
                          GArray **inputs, GError **error);

#endif
