// Finds a section of an ELF file by its name.
#ifndef GP_TOOLCHAIN_OBJECT_SECTION_H
#define GP_TOOLCHAIN_OBJECT_SECTION_H

#include <glib.h>

typedef struct gp_section {
    size_t offset, size; // which lie within the file
    size_t header;       // the offset of its header
} gp_section;

// Counts the sections called `name`, and stores the first. Returns -1 if the file is damaged, or is
// not a 64-bit ELF file.
int gp_find_sections(GBytes *file, const char *name, gp_section *first);

// `file` has the bytes in which the section was found, or a copy of them.
void gp_shrink_section(char *file, const gp_section *section, size_t size);

#endif
