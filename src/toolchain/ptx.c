#include "toolchain/ptx.h"

#include "toolchain/ptx_module.h"

#include <gpuplug/detail/abi.h>
#include <string.h>

// How many references away a difference still shows in a symbol's colour. It shows in the shape at
// any distance.
enum { ROUNDS = 8 };

static guint64 mix(guint64 hash, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        hash = GPUPLUG_HASH_STEP(hash, ((const char *)bytes)[i]);
    return GPUPLUG_HASH_STEP(hash, size);
}

// Registers, labels and parameters are numbered differently from one compile to the next.
static gboolean is_numbered(const gp_ptx_token *t) {
    if (t->start[0] != '%')
        return t->kind == GP_PTX_NAME && !t->symbol && !gp_ptx_is(t, "WARP_SZ");
    const size_t letters = strspn(t->start, "%pfrdsqh");
    return letters < t->length && strspn(t->start + letters, "0123456789") == t->length - letters;
}

// An item's own text, with what is numbered counted by first use, and our symbols left blank.
static guint64 hash_text(const gp_ptx_module *m, const gp_ptx_item *it) {
    g_autoptr(GHashTable) ordinals = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    guint64 hash = GPUPLUG_HASH_START;
    for (guint i = it->first; i < it->end; i++) {
        const gp_ptx_token *t = gp_ptx_token_at(m, i);
        const gboolean register_count =
            i > it->first + 1 && gp_ptx_is(t - 1, "<") && t[-2].start[0] == '%';
        if (is_numbered(t)) {
            char *name = g_strndup(t->start, t->length);
            guint ordinal = GPOINTER_TO_UINT(g_hash_table_lookup(ordinals, name));
            ordinal = ordinal ? ordinal : g_hash_table_size(ordinals) + 1;
            g_hash_table_insert(ordinals, name, GUINT_TO_POINTER(ordinal));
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

// Names and order mean nothing here, so each definition gets a colour from its own text, and then
// again and again from the colours of what it refers to.
static gp_digest shape_of(const gp_ptx_module *m) {
    g_autoptr(GPtrArray) definitions = g_ptr_array_new();
    for (guint i = 0; i < m->items->len; i++) {
        gp_ptx_item *it = &g_array_index(m->items, gp_ptx_item, i);
        const gp_ptx_symbol *s = it->symbol;
        // An unnamed array is a function's own name, for assert().
        if (s && s->reached && i == g_array_index(s->items, guint, s->items->len - 1) &&
            !g_str_has_prefix(s->name, "__unnamed_")) {
            it->symbol->colour = hash_text(m, it);
            g_ptr_array_add(definitions, it);
        }
    }
    g_autofree guint64 *colours = g_new0(guint64, definitions->len + 1);
    for (int round = 0; round < ROUNDS; round++) {
        for (guint i = 0; i < definitions->len; i++) {
            const gp_ptx_item *it = definitions->pdata[i];
            for (guint j = it->first; j < it->end; j++) {
                const gp_ptx_symbol *other = gp_ptx_token_at(m, j)->symbol;
                if (other)
                    colours[i] = mix(colours[i], &other->colour, sizeof other->colour);
            }
        }
        for (guint i = 0; i < definitions->len; i++)
            ((const gp_ptx_item *)definitions->pdata[i])->symbol->colour = colours[i];
    }
    qsort(colours, definitions->len, sizeof *colours, by_value);
    return gp_digest_of(colours, definitions->len * sizeof *colours);
}

// NVRTC does not escape a quotation mark in a file's name.
static void mend_file_name(char *line) {
    char *first = strchr(line, '"');
    const char *last = strrchr(line, '"');
    for (char *c = first ? first + 1 : line; first && c < last; c++) {
        if (*c == '"')
            *c = '\'';
    }
}

static char *write_reached(const gp_ptx_module *m, const char *suffix, gboolean shared) {
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < m->items->len; i++) {
        const gp_ptx_item *it = &g_array_index(m->items, gp_ptx_item, i);
        if (it->symbol && !it->symbol->reached)
            continue;
        const size_t start = out->len;
        const char *copied = gp_ptx_token_at(m, it->first)->start;
        for (guint j = it->first; j < it->end; j++) {
            const gp_ptx_token *t = gp_ptx_token_at(m, j);
            g_string_append_len(out, copied, t->start + t->length - copied);
            copied = t->start + t->length;
            if (t->symbol && t->symbol->defined && (t->symbol->local || !shared))
                g_string_append(out, suffix);
        }
        if (g_str_has_prefix(out->str + start, ".file"))
            mend_file_name(out->str + start);
        g_string_append_c(out, '\n');
    }
    return g_string_free(out, FALSE);
}

char *gp_ptx_isolate(const char *ptx, const char *suffix, gboolean shared, gp_digest *shape) {
    gp_ptx_module m = gp_ptx_read(ptx, shared);
    *shape = shape_of(&m);
    char *isolated = write_reached(&m, suffix, shared);
    gp_ptx_clear(&m);
    return isolated;
}
