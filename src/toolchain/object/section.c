#include "toolchain/object/section.h"

#include "base/containers.h"
#include "toolchain/object/cubin.h"

#include <gelf.h>
#include <string.h>

static int find(Elf *elf, GBytes *file, const char *name, gp_section *first) {
    const size_t size = g_bytes_get_size(file);
    GElf_Ehdr start;
    GElf_Shdr table;
    size_t index = 0;
    if (gelf_getclass(elf) != ELFCLASS64 || !gelf_getehdr(elf, &start) ||
        elf_getshdrstrndx(elf, &index) || !gelf_getshdr(elf_getscn(elf, index), &table) ||
        !table.sh_size || !gp_range_fits(table.sh_offset, table.sh_size, size))
        return -1;
    const char *names = (const char *)g_bytes_get_data(file, NULL) + table.sh_offset;
    if (names[table.sh_size - 1])
        return -1;
    int count = 0;
    for (Elf_Scn *each = elf_nextscn(elf, NULL); each; each = elf_nextscn(elf, each)) {
        GElf_Shdr header;
        if (!gelf_getshdr(each, &header) || header.sh_name >= table.sh_size)
            return -1;
        if (!g_str_equal(names + header.sh_name, name) || count++)
            continue;
        *first = (gp_section){header.sh_offset, header.sh_size,
                              start.e_shoff + elf_ndxscn(each) * sizeof header};
        if (!gp_range_fits(first->offset, first->size, size) ||
            !gp_range_fits(first->header, sizeof header, size))
            return -1;
    }
    return count;
}

int gp_find_sections(GBytes *file, const char *name, gp_section *first) {
    Elf *elf = gp_elf_open(file);
    const int count = elf ? find(elf, file, name, first) : -1;
    elf_end(elf);
    return count;
}

void gp_shrink_section(char *file, const gp_section *section, size_t size) {
    const Elf64_Xword field = size;
    memcpy(file + section->header + offsetof(Elf64_Shdr, sh_size), &field, sizeof field);
}
