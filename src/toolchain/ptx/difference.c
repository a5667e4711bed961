#include "toolchain/ptx/difference.h"

#include "base/containers.h"
#include "toolchain/names.h"
#include "toolchain/ptx/lines.h"
#include "toolchain/ptx/shape.h"

#include <string.h>

enum { BEFORE, AFTER, SIDES };

// Two symbols that stand in the same place. Private ones can have other names after a link.
typedef struct pair {
    const gp_ptx_symbol *symbols[SIDES];
} pair;

typedef struct comparison {
    gp_ptx_module modules[SIDES];
    GArray *pairs;   // in the order in which they were met
    GHashTable *met; // their two indices, as a guint64
} comparison;

static gboolean is_pin(const gp_ptx_symbol *s) {
    return g_str_has_prefix(s->name, GP_PIN_START) || g_str_has_prefix(s->name, GP_V1_PIN_START);
}

// Whether another file's copy would serve as well: a static function or a literal, but no variable.
static gboolean is_replaceable(const gp_ptx_symbol *s) {
    if (s->kind == GP_PTX_ITEM_FUNCTION || gp_is_compilers_name(s->name))
        return s->defined && !is_pin(s);
    g_autofree char *name = gp_demangle(s->name);
    return s->defined && gp_is_library_name(name);
}

// FALSE if the two cannot be the same thing.
static gboolean add_pair(const comparison *c, const gp_ptx_symbol *before,
                         const gp_ptx_symbol *after) {
    if (!g_str_equal(before->name, after->name) && !is_replaceable(before))
        return FALSE;
    const guint64 both = (guint64)before->index << 32 | after->index;
    if (before->defined && !is_pin(before) && !g_str_equal(before->name, "gpuplug_module") &&
        g_hash_table_add(c->met, g_memdup2(&both, sizeof both)))
        g_array_append_val(c->pairs, ((pair){{before, after}}));
    return TRUE;
}

// Line information adds labels, which nothing jumps to.
static gboolean is_code(const gp_ptx_statement *each) {
    const char *start = each->tokens.first->start;
    return each->kind == GP_PTX_INSTRUCTION ||
           (each->kind == GP_PTX_LABEL && !g_str_has_prefix(start, "$L__func_") &&
            !g_str_has_prefix(start, "$L__tmp"));
}

// What decides an item's meaning: a function's instructions and labels, or a variable's type and
// initialiser.
static GPtrArray *significant_tokens(const gp_ptx_item *item) {
    GPtrArray *tokens = g_ptr_array_new();
    for (gp_ptx_token *t = item->tokens.first; !item->statements && t < item->tokens.end; t++) {
        if (!gp_ptx_is(t, ".visible") && !gp_ptx_is(t, ".weak"))
            g_ptr_array_add(tokens, t);
    }
    for (guint i = 0; item->statements && i < item->statements->len; i++) {
        const gp_ptx_statement *each = &g_array_index(item->statements, gp_ptx_statement, i);
        if (!is_code(each))
            continue;
        for (gp_ptx_token *t = each->tokens.first; t < each->tokens.end; t++)
            g_ptr_array_add(tokens, t);
    }
    return tokens;
}

// If they differ, `where` gets a token of each at the first difference.
static gboolean are_alike(const comparison *c, pair both, const gp_ptx_token *where[SIDES]) {
    const gp_ptx_item *first = gp_ptx_definition(&c->modules[BEFORE], both.symbols[BEFORE]);
    const gp_ptx_item *second = gp_ptx_definition(&c->modules[AFTER], both.symbols[AFTER]);
    g_autoptr(GPtrArray) before = significant_tokens(first);
    g_autoptr(GPtrArray) after = significant_tokens(second);
    g_autoptr(GHashTable) old_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) new_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < MIN(before->len, after->len); i++) {
        const gp_ptx_token *a = before->pdata[i];
        const gp_ptx_token *b = after->pdata[i];
        where[BEFORE] = first->statements ? a : NULL;
        where[AFTER] = second->statements ? b : NULL;
        if (!(a->symbol && b->symbol ? add_pair(c, a->symbol, b->symbol)
              : gp_ptx_is_numbered(a) && gp_ptx_is_numbered(b)
                  ? gp_ptx_ordinal(old_names, a) == gp_ptx_ordinal(new_names, b)
                  : gp_ptx_same_text(a, b)))
            return FALSE;
    }
    return before->len == after->len;
}

static gp_location *source_of(const char *ptx, const gp_ptx_token *t) {
    if (!t)
        return NULL;
    unsigned line = 1;
    for (const char *c = ptx; c < t->start; c++)
        line += *c == '\n';
    g_autoptr(GPtrArray) sources = gp_ptx_sources_of(ptx, line);
    return sources->len ? gp_location_copy(sources->pdata[0]) : NULL;
}

static gboolean is_root(const gp_ptx_symbol *s) {
    return s->defined &&
           (s->kind == GP_PTX_ITEM_KERNEL || !s->local || strstr(s->name, "gpuplug_record"));
}

gp_ptx_difference gp_ptx_find_difference(const char *before, const char *after) {
    g_auto(gp_ptx_module) first = gp_ptx_read(before);
    g_auto(gp_ptx_module) second = gp_ptx_read(after);
    g_autoptr(GHashTable) met = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    g_autoptr(GArray) pairs = g_array_new(FALSE, FALSE, sizeof(pair));
    const comparison c = {{first, second}, pairs, met};
    for (guint i = 0; i < first.symbols->len; i++) {
        const gp_ptx_symbol *s = first.symbols->pdata[i];
        const gp_ptx_symbol *namesake = g_hash_table_lookup(second.by_name, s->name);
        if (is_root(s) && namesake)
            add_pair(&c, s, namesake);
    }
    for (guint i = 0; i < pairs->len; i++) {
        const pair both = g_array_index(pairs, pair, i);
        const gp_ptx_token *where[SIDES] = {NULL};
        if (!are_alike(&c, both, where))
            return (gp_ptx_difference){TRUE, source_of(before, where[BEFORE]),
                                       source_of(after, where[AFTER])};
    }
    return (gp_ptx_difference){0};
}

void gp_ptx_difference_clear(gp_ptx_difference *difference) {
    g_free(difference->before);
    g_free(difference->after);
}
