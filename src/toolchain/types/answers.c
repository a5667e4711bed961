#include "toolchain/types/answers.h"

#include <string.h>

static void *find(GHashTable *table, const gp_probe *probe, const char *kind) {
    g_autofree char *name = g_strdup_printf("gpuplug_%s_%u", kind, probe->number);
    return g_hash_table_lookup(table, name);
}

const gp_symbol *gp_answer_symbol(const gp_debug_info *info, const gp_probe *probe,
                                  const char *kind) {
    return info ? find(info->defined, probe, kind) : NULL;
}

const char *gp_answer_text(const gp_symbol *symbol) {
    return symbol && symbol->data && memchr(symbol->data, 0, symbol->size)
               ? (const char *)symbol->data
               : NULL;
}

gp_layout *gp_answer_type(const gp_debug_info *info, const gp_probe *probe) {
    const gp_layout *function = info ? find(info->symbols, probe, "type") : NULL;
    return function && function->target ? function->target->target : NULL;
}

gp_layout *gp_answer_function(const gp_debug_info *info, const gp_probe *probe) {
    const gp_layout *pointer = info ? find(info->symbols, probe, "function") : NULL;
    return pointer ? pointer->target : NULL;
}

char *gp_answer_function_type(const gp_probe *probe) {
    return g_strdup_printf("::gpuplug::probe::target<decltype(gpuplug_function_%u)>",
                           probe->number);
}

const gp_symbol *gp_answer_vtable(const gp_debug_info *info, const gp_probe *probe) {
    g_autofree char *start = g_strdup_printf("_ZTVN7gpuplug5probe7derivedILi%uE", probe->number);
    for (guint i = 0; info && i < info->cubin->count; i++) {
        if (g_str_has_prefix(info->cubin->symbols[i].name, start))
            return &info->cubin->symbols[i];
    }
    return NULL;
}

const gp_symbol *gp_answer_local(const gp_debug_info *info, const char *symbol) {
    for (guint i = 0; info && i < info->cubin->count; i++) {
        const gp_symbol *record = &info->cubin->symbols[i];
        if (!record->relocations || !strstr(record->name, "gpuplug_local"))
            continue;
        const guint target = g_array_index(record->relocations, gp_relocation, 0).target;
        if (g_str_equal(info->cubin->symbols[target].name, symbol))
            return record;
    }
    return NULL;
}
