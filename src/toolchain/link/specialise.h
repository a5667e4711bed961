// One kernel with the functions that it calls inlined, as a module of its own. The module is only
// code: it reaches the variables, the constants and the table of whichever generation is live.
#ifndef GP_TOOLCHAIN_LINK_SPECIALISE_H
#define GP_TOOLCHAIN_LINK_SPECIALISE_H

#include "toolchain/link/image.h"

// A call that is to be inlined.
typedef struct gp_pin {
    const char
        *name; // what follows GP_PIN_START: a named slot, or the number of a kernel's argument
    guint part;
    const gp_export *export;
} gp_pin;

// What one of the module's words is to point at.
typedef struct gp_use {
    const gp_object *object;     // that has the variable
    const gp_variable *variable; // or NULL for read-only data that the module brings,
    const gp_symbol *data;       // which is this
} gp_use;

typedef struct gp_specialised_code {
    gp_object *merged; // its cubin is ready to load, and has the records of the slots that it reads
    char *kernel;      // its symbol there
    GArray *uses;      // of gp_use, by word
    GPtrArray *objects; // the gp_objects that it was made from or uses, all of which must be live
} gp_specialised_code;

// In both functions `image` has all of the dispatcher's parts and the pins' plugins, and is used
// up. `kernel` is a symbol of `part`. A failure's message says why the kernel stays as it is.

// The names of the PLUGIN_SLOTs that the kernel can call.
char **gp_slots_called_by(const gp_toolchain *toolchain, const gp_image *image, guint part,
                          const gp_symbol *kernel, GError **error);

gp_specialised_code *gp_specialise(const gp_toolchain *toolchain, const gp_image *image, guint part,
                                   const gp_symbol *kernel, const GArray *pins, GError **error);
void gp_specialised_code_free(gp_specialised_code *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gp_specialised_code, gp_specialised_code_free)

#endif
