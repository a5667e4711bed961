#include "toolchain/ptx/shape.h"

#include <gpuplug/detail/abi.h>
#include <string.h>

// How many references away a difference still shows in a symbol's hash. It shows in the shape at
// any distance.
enum { ROUNDS = 8 };

static guint64 mix(guint64 hash, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        hash = GPUPLUG_HASH_STEP(hash, ((const char *)bytes)[i]);
    return GPUPLUG_HASH_STEP(hash, size);
}

gboolean gp_ptx_is_numbered(const gp_ptx_token *t) {
    if (t->start[0] != '%')
        return t->kind == GP_PTX_NAME && !t->symbol && !gp_ptx_is(t, "WARP_SZ");
    const size_t letters = strspn(t->start, "%pfrdsqh");
    return letters < t->length && strspn(t->start + letters, "0123456789") == t->length - letters;
}

guint gp_ptx_ordinal(GHashTable *ordinals, const gp_ptx_token *t) {
    char *name = gp_ptx_text(t);
    guint ordinal = GPOINTER_TO_UINT(g_hash_table_lookup(ordinals, name));
    ordinal = ordinal ? ordinal : g_hash_table_size(ordinals) + 1;
    g_hash_table_insert(ordinals, name, GUINT_TO_POINTER(ordinal));
    return ordinal;
}

// An item's own text, with what is numbered counted by first use, and defined symbols left blank.
static guint64 hash_text(const gp_ptx_item *it) {
    g_autoptr(GHashTable) ordinals = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    guint64 hash = GPUPLUG_HASH_START;
    for (const gp_ptx_token *t = it->tokens.first; t < it->tokens.end; t++) {
        const gboolean register_count =
            t > it->tokens.first + 1 && gp_ptx_is(t - 1, "<") && t[-2].start[0] == '%';
        if (gp_ptx_is_numbered(t)) {
            const guint ordinal = gp_ptx_ordinal(ordinals, t);
            hash = mix(hash, &ordinal, sizeof ordinal);
        } else if (t->kind != GP_PTX_LINE && !register_count && !gp_ptx_is(t, ".visible") &&
                   !gp_ptx_is(t, ".weak")) {
            hash = mix(hash, t->start, t->symbol && t->symbol->defined ? 0 : t->length);
        }
    }
    return hash;
}

static int by_value(const void *a, const void *b) {
    return (*(const guint64 *)a > *(const guint64 *)b) -
           (*(const guint64 *)a < *(const guint64 *)b);
}

// Each definition gets a hash from its own text, and then again and again from the hashes of what
// it refers to.
gp_digest gp_ptx_shape(const gp_ptx_module *m, const gboolean *kept) {
    g_autoptr(GPtrArray) definitions = g_ptr_array_new();
    g_autofree guint64 *by_symbol = g_new0(guint64, m->symbols->len + 1);
    for (guint i = 0; i < m->symbols->len; i++) {
        const gp_ptx_symbol *s = m->symbols->pdata[i];
        // An unnamed array is a function's own name, for assert().
        if (kept[i] && !g_str_has_prefix(s->name, "__unnamed_")) {
            by_symbol[i] = hash_text(gp_ptx_definition(m, s));
            g_ptr_array_add(definitions, (void *)gp_ptx_definition(m, s));
        }
    }
    g_autofree guint64 *hashes = g_new0(guint64, definitions->len + 1);
    for (int round = 0; round < ROUNDS; round++) {
        for (guint i = 0; i < definitions->len; i++) {
            const gp_ptx_item *it = definitions->pdata[i];
            for (const gp_ptx_token *t = it->tokens.first; t < it->tokens.end; t++) {
                if (t->symbol)
                    hashes[i] = mix(hashes[i], &by_symbol[t->symbol->index], sizeof(guint64));
            }
        }
        for (guint i = 0; i < definitions->len; i++)
            by_symbol[((const gp_ptx_item *)definitions->pdata[i])->symbol->index] = hashes[i];
    }
    qsort(hashes, definitions->len, sizeof *hashes, by_value);
    return gp_digest_of(hashes, definitions->len * sizeof *hashes);
}
