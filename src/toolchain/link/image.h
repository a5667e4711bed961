// What a device is given to make a generation from.
#ifndef GP_TOOLCHAIN_LINK_IMAGE_H
#define GP_TOOLCHAIN_LINK_IMAGE_H

#include "toolchain/link/addresses.h"

// What a slot is, apart from its target and its parameters.
typedef struct gp_slot_plan {
    guint64 type;            // 0 if it is not in use
    const gp_export *export; // for a function or an instance; NULL for a named slot
    guint part;              // that exports it
} gp_slot_plan;

// A PLUGIN_SLOT, which has to be told its number.
typedef struct gp_numbering {
    guint part;
    const char *record;
    const char *name;
    plugin_slot slot;
} gp_numbering;

typedef struct gp_image {
    gp_cubin *linked;  // NULL once it is loaded
    GArray *parts;     // of gp_part, with references; the first is the library's own
    gp_object *merged; // as for gp_link()
    gp_addresses *addresses;
    GArray *slots;      // of gp_slot_plan, by number
    GArray *numberings; // of gp_numbering
    size_t stack;       // for each thread, if the linker cannot tell what a kernel needs
} gp_image;

gp_image *gp_image_new(void);
void gp_image_add_part(gp_image *image, gp_source *source, gp_object *object, gp_types *types);
void gp_image_set_slots(gp_image *image, GArray *slots); // takes them
void gp_image_free(gp_image *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gp_image, gp_image_free)

// What a part's symbol is called in the linked code, where LTO-IR was never isolated.
char *gp_image_symbol(const gp_image *image, guint part, const char *symbol);

// The dispatcher's kernel that users call `name`, and the part that has it.
const gp_symbol *gp_image_find_kernel(const gp_image *image, const char *name, guint *found_in,
                                      GError **error);

#endif
