#include "toolchain/link/register_map.h"

#include "toolchain/names.h"
#include "toolchain/object/section.h"

#include <string.h>

// For each function the table has its name, a count, and that many ranges. A range is an index, the
// name of a PTX register, and then a place, a start and an end. Numbers have 32 bits.
enum { NUMBER_SIZE = 4, RANGE_END_SIZE = 3 * NUMBER_SIZE };

// The offset after the function that starts at `at`, or more than `size` if it is cut short.
static size_t function_end(const char *table, size_t size, size_t at) {
    at += strnlen(table + at, size - at) + 1 + NUMBER_SIZE;
    guint32 ranges = 0;
    if (at <= size)
        memcpy(&ranges, table + at - NUMBER_SIZE, NUMBER_SIZE);
    for (; ranges && at <= size; ranges--) {
        at += NUMBER_SIZE;
        at += (at < size ? strnlen(table + at, size - at) : 0) + 1 + RANGE_END_SIZE;
    }
    return at;
}

// Rewrites the table in place, and gives its new size.
static size_t drop_suffixes(char *table, size_t size) {
    g_autoptr(GHashTable) shared = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t at = 0, end = 0; at < size; at = end) {
        end = function_end(table, size, at);
        if (end > size)
            return size;
        char *bare = gp_without_suffix(table + at);
        g_hash_table_insert(shared, bare, GINT_TO_POINTER(g_hash_table_contains(shared, bare)));
    }
    size_t kept = 0;
    for (size_t at = 0, end = 0; at < size; at = end) {
        end = function_end(table, size, at);
        g_autofree char *bare = gp_without_suffix(table + at);
        const size_t rest = at + strlen(table + at);
        const size_t length = g_hash_table_lookup(shared, bare) ? rest - at : strlen(bare);
        memmove(table + kept, table + at, length);
        memmove(table + kept + length, table + rest, end - rest);
        kept += length + end - rest;
    }
    return kept;
}

GBytes *gp_register_map_drop_suffixes(GBytes *image) {
    size_t size = 0;
    char *copy = g_bytes_unref_to_data(g_bytes_ref(image), &size);
    gp_section table;
    if (gp_find_sections(image, ".nv_debug_info_reg_sass", &table) > 0)
        gp_shrink_section(copy, &table, drop_suffixes(copy + table.offset, table.size));
    return g_bytes_new_take(copy, size);
}
