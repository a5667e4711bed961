#include "toolchain/ptx.h"

#include <string.h>

typedef enum token_kind {
    TOKEN_OTHER,
    TOKEN_NAME, // an identifier where a symbol can stand, so not an opcode
    TOKEN_LINE, // a directive that ends with its line
} token_kind;

typedef struct token {
    const char *start;
    guint length;
    token_kind kind;
    struct symbol *symbol;
} token;

typedef struct symbol {
    char *name;
    GArray *items; // indices of its declarations and its definition
    gboolean defined, local, reached;
    guint ordinal; // by first use, from 1
} symbol;

// A directive at the top level, with all that belongs to it.
typedef struct item {
    guint first, end; // tokens
    symbol *symbol;   // NULL if it declares nothing
    gboolean root;
} item;

typedef struct module {
    GArray *tokens;
    GArray *items;
    GHashTable *symbols;
} module;

static token *token_at(const module *m, guint index) {
    return &g_array_index(m->tokens, token, index);
}

static gboolean is(const token *t, const char *text) {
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

static token read_token(const char *start) {
    const char *c = start + 1;
    token_kind kind = TOKEN_OTHER;
    if (*start == '"') {
        while (*c && *c != '"' && *c != '\n')
            c += c[0] == '\\' && c[1] ? 2 : 1;
        c += *c == '"';
    } else if (*start == '.' || *start == '%' || is_word(*start)) {
        while (is_word(*c) || (*start == '.' && c[0] == ':' && c[1] == ':'))
            c += *c == ':' ? 2 : 1;
        kind = is_word(*start) && !g_ascii_isdigit(*start) ? TOKEN_NAME : TOKEN_OTHER;
    }
    token t = {start, (guint)(c - start), kind, NULL};
    if (is(&t, ".loc") || is(&t, ".file") || is(&t, ".version") || is(&t, ".target") ||
        is(&t, ".address_size"))
        t = (token){start, (guint)strcspn(start, "\n"), TOKEN_LINE, NULL};
    return t;
}

// A user may call a function `add`, so in a body the word that starts a statement is no name.
static void unmark_opcodes(const module *m, guint index, guint end) {
    gboolean at_start = TRUE;
    for (; index < end; index++) {
        token *t = token_at(m, index);
        const gboolean label = index + 1 < end && is(t + 1, ":");
        if (!at_start) {
            at_start = is(t, ";");
        } else if (label) {
            index++;
        } else if (is(t, "@")) {
            index += index + 1 < end && is(t + 1, "!") ? 2 : 1;
        } else if (t->kind != TOKEN_LINE && !is(t, "{") && !is(t, "}") && !is(t, ";")) {
            t->kind = TOKEN_OTHER;
            at_start = FALSE;
        }
    }
}

static symbol *declare(const module *m, const token *name) {
    g_autofree char *text = g_strndup(name->start, name->length);
    symbol *found = g_hash_table_lookup(m->symbols, text);
    if (!found) {
        found = g_new0(symbol, 1);
        found->name = g_steal_pointer(&text);
        found->items = g_array_new(FALSE, FALSE, sizeof(guint));
        g_hash_table_insert(m->symbols, found->name, found);
    }
    g_array_append_val(found->items, m->items->len);
    return found;
}

static void free_symbol(void *data) {
    symbol *old = data;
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

static void note_qualifier(qualifiers *q, const token *t) {
    q->external |= is(t, ".extern");
    q->visible |= is(t, ".visible") || is(t, ".common");
    q->weak |= is(t, ".weak");
    q->kernel |= is(t, ".entry");
    q->function |= is(t, ".func") || q->kernel;
    q->memory |= is(t, ".global") || is(t, ".const");
    q->section |= is(t, ".section");
}

static gboolean is_root(const symbol *s, const qualifiers *q, gboolean shared) {
    if (q->function)
        return shared && (q->kernel || q->visible || q->weak);
    return (shared && q->visible) || strstr(s->name, "gpuplug_record") ||
           (q->memory && !q->weak && !is_incidental(s->name));
}

static guint read_item(const module *m, guint first, gboolean shared) {
    item made = {.first = first, .root = TRUE};
    qualifiers q = {0};
    int parentheses = 0;
    int braces = 0;
    guint body = 0;
    guint index = first;
    for (gboolean ended = FALSE; !ended && index < m->tokens->len; index++) {
        token *t = token_at(m, index);
        parentheses += is(t, "(") - is(t, ")");
        braces += is(t, "{") - is(t, "}");
        if (!made.symbol && !q.section)
            note_qualifier(&q, t);
        if (t->kind == TOKEN_NAME && (q.section || (!q.function && is(t, "generic") &&
                                                    *skip_blank(t->start + t->length) == '(')))
            t->kind = TOKEN_OTHER;
        if (t->kind == TOKEN_NAME && !made.symbol && !parentheses)
            made.symbol = declare(m, t);
        if (q.function && !body && is(t, "{"))
            body = index;
        ended = braces <= 0 && (is(t, ";") || ((body || q.section) && is(t, "}")) ||
                                (index == first && t->kind == TOKEN_LINE));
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

static void reach(const module *m) {
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; i < m->items->len; i++) {
        if (g_array_index(m->items, item, i).root)
            g_array_append_val(pending, i);
    }
    g_autoptr(GString) name = g_string_new(NULL);
    for (guint next = 0; next < pending->len; next++) {
        const item *visited = &g_array_index(m->items, item, g_array_index(pending, guint, next));
        for (guint i = visited->first; i < visited->end; i++) {
            token *t = token_at(m, i);
            if (t->kind != TOKEN_NAME)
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

// The compiler numbers registers differently from one run to the next, so they count by first use.
static void hash_register(GChecksum *checksum, const token *t, GHashTable *registers) {
    g_autofree char *name = g_strndup(t->start, t->length);
    guint ordinal = GPOINTER_TO_UINT(g_hash_table_lookup(registers, name));
    if (!ordinal) {
        ordinal = g_hash_table_size(registers) + 1;
        g_hash_table_insert(registers, g_steal_pointer(&name), GUINT_TO_POINTER(ordinal));
    }
    g_checksum_update(checksum, (const guchar *)t->start, (gssize)strcspn(t->start, "0123456789"));
    g_checksum_update(checksum, (const guchar *)&ordinal, sizeof ordinal);
}

static gboolean is_numbered_register(const token *t) {
    const size_t letters = strspn(t->start, "%pfrdsqh");
    return t->start[0] == '%' && letters < t->length &&
           strspn(t->start + letters, "0123456789") == t->length - letters;
}

static void hash_token(GChecksum *checksum, const token *t, guint *ordinals) {
    if (t->symbol && t->symbol->defined) {
        if (!t->symbol->ordinal)
            t->symbol->ordinal = ++*ordinals;
        g_checksum_update(checksum, (const guchar *)&t->symbol->ordinal, sizeof(guint));
        return;
    }
    // Parameters and shared variables are named after their function, and labels by its position.
    const char *start = t->start;
    const char *end = start + t->length;
    if (t->kind == TOKEN_NAME && !t->symbol) {
        const char *parameter = g_strrstr_len(start, t->length, "_param_");
        if (parameter)
            start = parameter;
        else if (g_str_has_prefix(start, "_Z"))
            end = start + 2;
    }
    g_checksum_update(checksum, (const guchar *)start, end - start);
    g_checksum_update(checksum, (const guchar *)" ", 1);
}

static gp_digest shape_of(const module *m) {
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guint ordinals = 0;
    for (guint i = 0; i < m->items->len; i++) {
        const item *it = &g_array_index(m->items, item, i);
        // An unnamed array is a function's own name, for assert().
        if (!it->symbol || !it->symbol->reached || g_str_has_prefix(it->symbol->name, "__unnamed_"))
            continue;
        g_autoptr(GHashTable) registers =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        for (guint j = it->first; j < it->end; j++) {
            const token *t = token_at(m, j);
            const gboolean register_count =
                j > it->first + 1 && is(t - 1, "<") && t[-2].start[0] == '%';
            if (is_numbered_register(t))
                hash_register(checksum, t, registers);
            else if (!register_count && t->kind != TOKEN_LINE && !is(t, ".visible") &&
                     !is(t, ".weak"))
                hash_token(checksum, t, &ordinals);
        }
    }
    return gp_checksum_finish(checksum);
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

static char *write_reached(const module *m, const char *suffix, gboolean shared) {
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < m->items->len; i++) {
        const item *it = &g_array_index(m->items, item, i);
        if (it->symbol && !it->symbol->reached)
            continue;
        const size_t start = out->len;
        const char *copied = token_at(m, it->first)->start;
        for (guint j = it->first; j < it->end; j++) {
            const token *t = token_at(m, j);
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
    g_autoptr(GArray) tokens = g_array_new(FALSE, FALSE, sizeof(token));
    g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(item));
    g_autoptr(GHashTable) symbols =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_symbol);
    const module m = {tokens, items, symbols};
    for (const char *c = skip_blank(ptx); *c;) {
        const token t = read_token(c);
        g_array_append_val(tokens, t);
        c = skip_blank(c + t.length);
    }
    for (guint index = 0; index < tokens->len;)
        index = read_item(&m, index, shared);
    reach(&m);
    *shape = shape_of(&m);
    return write_reached(&m, suffix, shared);
}
