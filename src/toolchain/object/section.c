#include "toolchain/object/section.h"

#include "toolchain/object/cubin.h"

#include <gelf.h>
#include <string.h>

static gboolean find(Elf *elf, const char *name, gp_section *section) {
    GElf_Ehdr file;
    size_t names = 0;
    if (gelf_getclass(elf) != ELFCLASS64 || !gelf_getehdr(elf, &file) ||
        elf_getshdrstrndx(elf, &names))
        return FALSE;
    for (Elf_Scn *each = NULL; (each = elf_nextscn(elf, each));) {
        GElf_Shdr header;
        if (gelf_getshdr(each, &header) &&
            g_strcmp0(elf_strptr(elf, names, header.sh_name), name) == 0) {
            *section = (gp_section){header.sh_offset, header.sh_size,
                                    file.e_shoff + elf_ndxscn(each) * sizeof header};
            return TRUE;
        }
    }
    return FALSE;
}

gboolean gp_find_section(GBytes *cubin, const char *name, gp_section *section) {
    const size_t size = g_bytes_get_size(cubin);
    Elf *elf = gp_elf_open(cubin);
    const gboolean found = elf && find(elf, name, section);
    elf_end(elf);
    return found && section->offset <= size && section->size <= size - section->offset &&
           section->header <= size - sizeof(Elf64_Shdr);
}

void gp_shrink_section(char *cubin, const gp_section *section, size_t size) {
    const Elf64_Xword field = size;
    memcpy(cubin + section->header + offsetof(Elf64_Shdr, sh_size), &field, sizeof field);
}
