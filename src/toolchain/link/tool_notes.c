#include "toolchain/link/tool_notes.h"

#include "toolchain/object/section.h"

void gp_drop_repeated_tool_note(char *cubin, size_t size, GHashTable *seen) {
    g_autoptr(GBytes) bytes = g_bytes_new_static(cubin, size);
    gp_section note;
    if (gp_find_sections(bytes, ".note.nv.tkinfo", &note) > 0 &&
        !g_hash_table_add(seen, g_bytes_new_static(cubin + note.offset, note.size)))
        gp_shrink_section(cubin, &note, 0);
}
