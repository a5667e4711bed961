#include "toolchain/object/rewritten.h"

#include "base/error.h"
#include "toolchain/ptx/rewrite.h"

#include <string.h>

typedef struct reader {
    gp_rewritten *rewritten;
    gp_cubin *cubin;
    GHashTable *indices; // of the symbols, by name
    GError **error;
} reader;

static gboolean find_symbol(const reader *r, const char *name, guint *index) {
    *index = GPOINTER_TO_UINT(g_hash_table_lookup(r->indices, name));
    return *index || gp_fail(r->error, PLUGIN_ERROR_TOOLCHAIN,
                             "the assembler has left out the symbol '%s'", name);
}

static gboolean read_initialiser(const reader *r, gp_symbol *symbol, GVariant *bytes,
                                 gboolean has_pointers) {
    symbol->data_size = MIN(g_variant_get_size(bytes), symbol->size);
    if (!symbol->data_size && !has_pointers)
        return TRUE;
    guint8 *data = g_try_malloc0(symbol->size);
    if (!data)
        return gp_fail(r->error, PLUGIN_ERROR_LIMIT, "cannot allocate the %zu bytes of '%s'",
                       symbol->size, symbol->name);
    if (symbol->data_size)
        memcpy(data, g_variant_get_data(bytes), symbol->data_size);
    g_ptr_array_add(r->rewritten->initialisers, data);
    symbol->data = data;
    return TRUE;
}

static int by_offset(const void *a, const void *b) {
    const size_t first = ((const gp_relocation *)a)->offset;
    const size_t second = ((const gp_relocation *)b)->offset;
    return (first > second) - (first < second);
}

static gboolean read_pointers(const reader *r, gp_symbol *symbol, GVariant *pointers) {
    const size_t count = g_variant_n_children(pointers);
    g_clear_pointer(&symbol->relocations, g_array_unref);
    if (!count)
        return TRUE;
    symbol->relocations = g_array_new(FALSE, FALSE, sizeof(gp_relocation));
    for (size_t i = 0; i < count; i++) {
        guint64 offset = 0;
        const char *target = NULL;
        gp_relocation pointer = {0};
        g_variant_get_child(pointers, i, "(t&st)", &offset, &target, &pointer.addend);
        pointer.offset = offset;
        if (!find_symbol(r, target, &pointer.target))
            return FALSE;
        g_array_append_val(symbol->relocations, pointer);
    }
    g_array_sort(symbol->relocations, by_offset);
    return TRUE;
}

static gboolean read_variable(const reader *r, GVariant *variables, size_t number) {
    const char *name = NULL;
    guint flags = 0;
    guint64 size = 0;
    guint64 alignment = 0;
    g_autoptr(GVariant) bytes = NULL;
    g_autoptr(GVariant) pointers = NULL;
    g_variant_get_child(variables, number, "(&sutt@ay@a(tst))", &name, &flags, &size, &alignment,
                        &bytes, &pointers);
    gp_symbol *symbol = &r->cubin->symbols[GPOINTER_TO_UINT(g_hash_table_lookup(r->indices, name))];
    const gboolean home = (flags & GP_REWRITTEN_HOME) != 0;
    if (!home && symbol->kind != GP_SYMBOL_CONSTANT)
        return TRUE; // nothing uses it, and the assembler has dropped it
    if (home) {
        *symbol = (gp_symbol){
            .name = name,
            .kind = GP_SYMBOL_GLOBAL,
            .defined = (flags & GP_REWRITTEN_DEFINED) != 0,
            .local = (flags & GP_REWRITTEN_LOCAL) != 0,
            .weak = (flags & GP_REWRITTEN_WEAK) != 0,
            .managed = (flags & GP_REWRITTEN_MANAGED) != 0,
            .size = size,
            .home = TRUE,
            .alignment = alignment,
        };
    }
    symbol->runtime_filled = TRUE;
    return read_pointers(r, symbol, pointers) &&
           (!home || read_initialiser(r, symbol, bytes, symbol->relocations != NULL));
}

// A variable that a record points at has a placeholder in the cubin. The others get new symbols.
static void add_symbols(const reader *r, GVariant *variables) {
    gp_cubin *cubin = r->cubin;
    const size_t count = g_variant_n_children(variables);
    cubin->symbols = g_renew(gp_symbol, cubin->symbols, cubin->count + count);
    for (guint i = 1; i < cubin->count; i++) {
        if (cubin->symbols[i].kind != GP_SYMBOL_OTHER)
            g_hash_table_insert(r->indices, (char *)cubin->symbols[i].name, GUINT_TO_POINTER(i));
    }
    for (size_t i = 0; i < count; i++) {
        g_autoptr(GVariant) variable = g_variant_get_child_value(variables, i);
        const char *name = NULL;
        g_variant_get_child(variable, 0, "&s", &name);
        if (g_hash_table_contains(r->indices, name))
            continue;
        cubin->symbols[cubin->count] = (gp_symbol){.name = name};
        g_hash_table_insert(r->indices, (char *)name, GUINT_TO_POINTER(cubin->count++));
    }
}

static gboolean read_list(const reader *r, GVariant *list, GArray *indices) {
    g_autofree const char **names = g_variant_get_strv(list, NULL);
    for (guint i = 0, index = 0; names[i]; i++) {
        if (!find_symbol(r, names[i], &index))
            return FALSE;
        g_array_append_val(indices, index);
    }
    return TRUE;
}

gp_rewritten *gp_rewritten_apply(GVariant *description, gp_cubin *cubin, GError **error) {
    g_autoptr(GVariant) ending = g_variant_get_child_value(description, 0);
    g_autoptr(GVariant) variables = g_variant_get_child_value(description, 1);
    g_autoptr(GVariant) words = g_variant_get_child_value(description, 2);
    g_autoptr(GVariant) addresses = g_variant_get_child_value(description, 3);
    const char *suffix = g_variant_get_string(ending, NULL);
    g_autoptr(gp_rewritten) rewritten = g_new(gp_rewritten, 1);
    *rewritten = (gp_rewritten){
        .words_symbol = g_strconcat(GP_WORDS_SYMBOL, suffix, NULL),
        .addresses_symbol = g_strconcat(GP_ADDRESSES_SYMBOL, suffix, NULL),
        .words = g_array_new(FALSE, FALSE, sizeof(guint)),
        .addresses = g_array_new(FALSE, FALSE, sizeof(guint)),
        .description = g_variant_ref(description),
        .initialisers = g_ptr_array_new_with_free_func(g_free),
    };
    if (!g_variant_get_size(variables) && !g_variant_get_size(words) &&
        !g_variant_get_size(addresses))
        return g_steal_pointer(&rewritten);
    g_autoptr(GHashTable) indices = g_hash_table_new(g_str_hash, g_str_equal);
    const reader r = {rewritten, cubin, indices, error};
    add_symbols(&r, variables);
    for (size_t i = 0; i < g_variant_n_children(variables); i++) {
        if (!read_variable(&r, variables, i))
            return NULL;
    }
    const guint array = GPOINTER_TO_UINT(g_hash_table_lookup(indices, rewritten->words_symbol));
    rewritten->constant_words = cubin->symbols[array].kind == GP_SYMBOL_CONSTANT;
    return read_list(&r, words, rewritten->words) && read_list(&r, addresses, rewritten->addresses)
               ? g_steal_pointer(&rewritten)
               : NULL;
}

void gp_rewritten_free(gp_rewritten *rewritten) {
    g_free(rewritten->words_symbol);
    g_free(rewritten->addresses_symbol);
    g_array_unref(rewritten->words);
    g_array_unref(rewritten->addresses);
    g_variant_unref(rewritten->description);
    g_ptr_array_unref(rewritten->initialisers);
    g_free(rewritten);
}
