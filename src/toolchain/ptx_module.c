#include "toolchain/ptx_module.h"

#include <string.h>

gp_ptx_token *gp_ptx_token_at(const gp_ptx_module *m, guint index) {
    return &g_array_index(m->tokens, gp_ptx_token, index);
}

gboolean gp_ptx_is(const gp_ptx_token *t, const char *text) {
    return t->length == strlen(text) && memcmp(t->start, text, t->length) == 0;
}

static gboolean is_word(char c) {
    return g_ascii_isalnum(c) || c == '_' || c == '$';
}

static const char *skip_blank(const char *c) {
    for (;;) {
        if (g_ascii_isspace(*c)) {
            c++;
        } else if (c[0] == '/' && c[1] == '/') {
            c += strcspn(c, "\n");
        } else if (c[0] == '/' && c[1] == '*') {
            const char *end = strstr(c + 2, "*/");
            c = end ? end + 2 : c + strlen(c);
        } else {
            return c;
        }
    }
}

static gp_ptx_token read_token(const char *start) {
    const char *c = start + 1;
    gp_ptx_token_kind kind = GP_PTX_OTHER;
    if (*start == '"') {
        while (*c && *c != '"' && *c != '\n')
            c += c[0] == '\\' && c[1] ? 2 : 1;
        c += *c == '"';
    } else if (*start == '.' || *start == '%' || is_word(*start)) {
        while (is_word(*c) || (*start == '.' && c[0] == ':' && c[1] == ':'))
            c += *c == ':' ? 2 : 1;
        kind = is_word(*start) && !g_ascii_isdigit(*start) ? GP_PTX_NAME : GP_PTX_OTHER;
    }
    gp_ptx_token t = {start, (guint)(c - start), kind, NULL};
    if (gp_ptx_is(&t, ".loc") || gp_ptx_is(&t, ".file") || gp_ptx_is(&t, ".version") ||
        gp_ptx_is(&t, ".target") || gp_ptx_is(&t, ".address_size"))
        t = (gp_ptx_token){start, (guint)strcspn(start, "\n"), GP_PTX_LINE, NULL};
    return t;
}

// A user may call a function `add`, so in a body the word that starts a statement is no name.
static void unmark_opcodes(const gp_ptx_module *m, guint index, guint end) {
    gboolean at_start = TRUE;
    for (; index < end; index++) {
        gp_ptx_token *t = gp_ptx_token_at(m, index);
        const gboolean label = index + 1 < end && gp_ptx_is(t + 1, ":");
        if (!at_start) {
            at_start = gp_ptx_is(t, ";");
        } else if (label) {
            index++;
        } else if (gp_ptx_is(t, "@")) {
            index += index + 1 < end && gp_ptx_is(t + 1, "!") ? 2 : 1;
        } else if (t->kind != GP_PTX_LINE && !gp_ptx_is(t, "{") && !gp_ptx_is(t, "}") &&
                   !gp_ptx_is(t, ";")) {
            t->kind = GP_PTX_OTHER;
            at_start = FALSE;
        }
    }
}

static gp_ptx_symbol *declare(const gp_ptx_module *m, const gp_ptx_token *name) {
    g_autofree char *text = g_strndup(name->start, name->length);
    gp_ptx_symbol *found = g_hash_table_lookup(m->symbols, text);
    if (!found) {
        found = g_new0(gp_ptx_symbol, 1);
        found->name = g_steal_pointer(&text);
        found->items = g_array_new(FALSE, FALSE, sizeof(guint));
        g_hash_table_insert(m->symbols, found->name, found);
    }
    g_array_append_val(found->items, m->items->len);
    return found;
}

static void free_symbol(void *data) {
    gp_ptx_symbol *old = data;
    g_array_unref(old->items);
    g_free(old->name);
    g_free(old);
}

// NVRTC emits every constexpr static member that it sees, and literals for them.
static gboolean is_incidental(const char *name) {
    return name[0] == '$' || g_str_has_prefix(name, "__unnamed_") ||
           g_str_has_prefix(name, "_ZZ") || g_str_has_prefix(name, "_ZT") ||
           strstr(name, "7gpuplug6detail") || strstr(name, "4cuda3std") || strstr(name, "6thrust");
}

typedef struct qualifiers {
    gboolean external, visible, weak, function, kernel, memory, section;
} qualifiers;

static void note_qualifier(qualifiers *q, const gp_ptx_token *t) {
    q->external |= gp_ptx_is(t, ".extern");
    q->visible |= gp_ptx_is(t, ".visible") || gp_ptx_is(t, ".common");
    q->weak |= gp_ptx_is(t, ".weak");
    q->kernel |= gp_ptx_is(t, ".entry");
    q->function |= gp_ptx_is(t, ".func") || q->kernel;
    q->memory |= gp_ptx_is(t, ".global") || gp_ptx_is(t, ".const");
    q->section |= gp_ptx_is(t, ".section");
}

static gboolean is_root(const gp_ptx_symbol *s, const qualifiers *q, gboolean shared) {
    if (q->function)
        return shared && (q->kernel || q->visible || q->weak);
    return (shared && q->visible) || strstr(s->name, "gpuplug_record") ||
           (q->memory && !q->weak && !is_incidental(s->name));
}

static guint read_item(const gp_ptx_module *m, guint first, gboolean shared) {
    gp_ptx_item made = {.first = first, .root = TRUE};
    qualifiers q = {0};
    int parentheses = 0;
    int braces = 0;
    guint body = 0;
    guint index = first;
    for (gboolean ended = FALSE; !ended && index < m->tokens->len; index++) {
        gp_ptx_token *t = gp_ptx_token_at(m, index);
        parentheses += gp_ptx_is(t, "(") - gp_ptx_is(t, ")");
        braces += gp_ptx_is(t, "{") - gp_ptx_is(t, "}");
        if (!made.symbol && !q.section)
            note_qualifier(&q, t);
        if (t->kind == GP_PTX_NAME && (q.section || (!q.function && gp_ptx_is(t, "generic") &&
                                                     *skip_blank(t->start + t->length) == '(')))
            t->kind = GP_PTX_OTHER;
        if (t->kind == GP_PTX_NAME && !made.symbol && !parentheses)
            made.symbol = declare(m, t);
        if (q.function && !body && gp_ptx_is(t, "{"))
            body = index;
        ended = braces <= 0 && (gp_ptx_is(t, ";") || ((body || q.section) && gp_ptx_is(t, "}")) ||
                                (index == first && t->kind == GP_PTX_LINE));
    }
    made.end = index;
    if (body)
        unmark_opcodes(m, body, made.end);
    if (made.symbol) {
        made.symbol->defined |= !q.external;
        made.symbol->local = !q.visible && !q.weak;
        made.root = !q.external && is_root(made.symbol, &q, shared);
    }
    g_array_append_val(m->items, made);
    return made.end;
}

static void reach(const gp_ptx_module *m) {
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; i < m->items->len; i++) {
        if (g_array_index(m->items, gp_ptx_item, i).root)
            g_array_append_val(pending, i);
    }
    g_autoptr(GString) name = g_string_new(NULL);
    for (guint next = 0; next < pending->len; next++) {
        const gp_ptx_item *visited =
            &g_array_index(m->items, gp_ptx_item, g_array_index(pending, guint, next));
        for (guint i = visited->first; i < visited->end; i++) {
            gp_ptx_token *t = gp_ptx_token_at(m, i);
            if (t->kind != GP_PTX_NAME)
                continue;
            g_string_append_len(g_string_truncate(name, 0), t->start, t->length);
            t->symbol = g_hash_table_lookup(m->symbols, name->str);
            if (t->symbol && !t->symbol->reached) {
                t->symbol->reached = TRUE;
                g_array_append_vals(pending, t->symbol->items->data, t->symbol->items->len);
            }
        }
    }
}

gp_ptx_module gp_ptx_read(const char *ptx, gboolean shared) {
    const gp_ptx_module m = {g_array_new(FALSE, FALSE, sizeof(gp_ptx_token)),
                             g_array_new(FALSE, FALSE, sizeof(gp_ptx_item)),
                             g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_symbol)};
    for (const char *c = skip_blank(ptx); *c;) {
        const gp_ptx_token t = read_token(c);
        g_array_append_val(m.tokens, t);
        c = skip_blank(c + t.length);
    }
    for (guint index = 0; index < m.tokens->len;)
        index = read_item(&m, index, shared);
    reach(&m);
    return m;
}

void gp_ptx_clear(gp_ptx_module *m) {
    g_array_unref(m->tokens);
    g_array_unref(m->items);
    g_hash_table_unref(m->symbols);
}
