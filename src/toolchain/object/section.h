// Finds one section of a cubin, to edit it in place.
#ifndef GP_TOOLCHAIN_OBJECT_SECTION_H
#define GP_TOOLCHAIN_OBJECT_SECTION_H

#include <glib.h>

typedef struct gp_section {
    size_t offset, size;
    size_t header; // the offset of its header
} gp_section;

// FALSE unless the cubin has a section of this name that lies within it.
gboolean gp_find_section(GBytes *cubin, const char *name, gp_section *section);

// `cubin` has the bytes in which the section was found, or a copy of them.
void gp_shrink_section(char *cubin, const gp_section *section, size_t size);

#endif
