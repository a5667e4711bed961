#include "toolchain/ptx/body.h"

#include "base/containers.h"

#include <string.h>

static gp_ptx_statement read_statement(gp_ptx_range rest) {
    gp_ptx_token *t = rest.first;
    gp_ptx_statement made = {.tokens = {t, t + 1}, .opcode = t};
    if (gp_ptx_is(t, "{") || gp_ptx_is(t, "}")) {
        made.kind = gp_ptx_is(t, "{") ? GP_PTX_OPEN : GP_PTX_CLOSE;
    } else if (t->kind == GP_PTX_LINE) {
        made.kind = GP_PTX_LOCATION;
    } else if (t + 1 < rest.end && gp_ptx_is_identifier(t) && gp_ptx_is(t + 1, ":")) {
        made.kind = GP_PTX_LABEL;
        made.tokens.end++;
    } else {
        if (gp_ptx_skip(&rest, "@")) {
            gp_ptx_skip(&rest, "!");
            made.opcode = rest.end - rest.first > 1 ? rest.first + 1 : rest.end - 1;
        }
        made.kind = made.opcode->start[0] == '.' ? GP_PTX_DIRECTIVE : GP_PTX_INSTRUCTION;
        made.opcode->kind = GP_PTX_OTHER; // a user may call a function `add`
        for (t = made.opcode; t + 1 < rest.end && !gp_ptx_is(t, ";");)
            t++;
        made.tokens.end = t + 1;
    }
    return made;
}

GArray *gp_ptx_read_body(gp_ptx_range body) {
    GArray *statements = g_array_new(FALSE, FALSE, sizeof(gp_ptx_statement));
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(guint));
    while (body.first < body.end) {
        gp_ptx_statement made = read_statement(body);
        if (made.kind == GP_PTX_OPEN)
            g_array_append_val(open, statements->len);
        made.block = open->len ? g_array_index(open, guint, open->len - 1) : 0;
        if (made.kind == GP_PTX_CLOSE && open->len)
            g_array_set_size(open, open->len - 1);
        g_array_append_val(statements, made);
        body.first = made.tokens.end;
    }
    return statements;
}

gp_ptx_range gp_ptx_operands(const gp_ptx_statement *instruction) {
    gp_ptx_range operands = {instruction->opcode + 1, instruction->tokens.end};
    while (operands.first < operands.end && operands.first->start[0] == '.')
        operands.first++;
    operands.end -= operands.first < operands.end && gp_ptx_is(operands.end - 1, ";");
    return operands;
}

// A name that a function declares. `t<2>` declares t0 and t1.
typedef struct local_name {
    const gp_ptx_token *name;
    guint64 count; // 0 for a single name
    guint block;
} local_name;

typedef struct scope {
    GHashTable *symbols;
    GString *scratch;
    GArray *locals; // of local_name: those in scope that may hide a symbol
} scope;

static struct gp_ptx_symbol *symbol_named(const scope *s, const gp_ptx_token *t) {
    if (t->kind != GP_PTX_NAME)
        return NULL;
    g_string_append_len(g_string_truncate(s->scratch, 0), t->start, t->length);
    return g_hash_table_lookup(s->symbols, s->scratch->str);
}

static gboolean hides(const local_name *local, const gp_ptx_token *t) {
    const guint length = local->name->length;
    if (!local->count)
        return gp_ptx_same_text(local->name, t);
    if (t->length <= length || memcmp(t->start, local->name->start, length) != 0)
        return FALSE;
    char *end = NULL;
    const guint64 number = g_ascii_strtoull(t->start + length, &end, 10);
    return end == t->start + t->length && number < local->count &&
           (t->start[length] != '0' || t->length == length + 1);
}

static void resolve(const scope *s, gp_ptx_token *t) {
    t->symbol = symbol_named(s, t);
    for (guint i = 0; t->symbol && i < s->locals->len; i++) {
        if (hides(&g_array_index(s->locals, local_name, i), t))
            t->symbol = NULL;
    }
}

static void declare(const scope *s, gp_ptx_token *name, gp_ptx_token *end, guint block) {
    local_name local = {name, 0, block};
    gp_ptx_range after = {name + 1, end};
    if (gp_ptx_skip(&after, "<") ? gp_ptx_take_integer(&after, &local.count)
                                 : symbol_named(s, name) != NULL)
        g_array_append_val(s->locals, local);
}

static gboolean is_declaration(const gp_ptx_statement *statement) {
    static const char *const spaces[] = {".reg",   ".local", ".shared",
                                         ".param", ".const", ".global"};
    for (size_t i = 0; i < G_N_ELEMENTS(spaces); i++) {
        if (gp_ptx_is(statement->opcode, spaces[i]))
            return TRUE;
    }
    return FALSE;
}

// Labels can be used ahead of their definitions, so a block's are declared when it opens.
static GArray *hiding_labels(const scope *s, const GArray *statements) {
    GArray *labels = g_array_new(FALSE, FALSE, sizeof(local_name));
    GP_EACH(const gp_ptx_statement, each, statements) {
        if (each->kind == GP_PTX_LABEL && symbol_named(s, each->opcode))
            g_array_append_val(labels, ((local_name){each->opcode, 0, each->block}));
    }
    return labels;
}

void gp_ptx_resolve_body(gp_ptx_range header, const GArray *statements, GHashTable *symbols) {
    g_autoptr(GString) scratch = g_string_new(NULL);
    g_autoptr(GArray) locals = g_array_new(FALSE, FALSE, sizeof(local_name));
    const scope s = {symbols, scratch, locals};
    for (gp_ptx_token *t = header.first; t < header.end; t++) {
        if (t->kind == GP_PTX_NAME && !t->symbol)
            declare(&s, t, header.end, 0);
    }
    g_autoptr(GArray) labels = hiding_labels(&s, statements);
    GP_EACH(const gp_ptx_statement, each, statements) {
        GP_EACH(const local_name, label, labels) {
            if (each->kind == GP_PTX_OPEN && label->block == each->block)
                g_array_append_vals(locals, label, 1);
        }
        while (each->kind == GP_PTX_CLOSE && locals->len &&
               g_array_index(locals, local_name, locals->len - 1).block == each->block)
            g_array_set_size(locals, locals->len - 1);
        gboolean declaring = is_declaration(each);
        for (gp_ptx_token *t = each->tokens.first; t < each->tokens.end; t++) {
            declaring &= !gp_ptx_is(t, "=");
            if (declaring && t->kind == GP_PTX_NAME)
                declare(&s, t, each->tokens.end, each->block);
            else
                resolve(&s, t);
        }
    }
}
