#include "base/containers.h"

#include <string.h>

GPtrArray *gp_strings_new(void) {
    return g_ptr_array_new_with_free_func(g_free);
}

void gp_strings_add(GPtrArray *strings, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(strings, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

const char *const *gp_strings_vector(GPtrArray *strings) {
    g_ptr_array_add(strings, NULL);
    strings->len--; // the NULL stays behind the last element
    return (const char *const *)strings->pdata;
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void gp_strings_sort(GPtrArray *strings) {
    g_ptr_array_sort(strings, by_text);
}

GPtrArray *gp_sorted_values(GHashTable *table) {
    g_autoptr(GList) keys = g_list_sort(g_hash_table_get_keys(table), (GCompareFunc)strcmp);
    GPtrArray *values = g_ptr_array_sized_new(g_hash_table_size(table));
    for (const GList *key = keys; key; key = key->next)
        g_ptr_array_add(values, g_hash_table_lookup(table, key->data));
    return values;
}
