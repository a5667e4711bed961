#include "toolchain/ptx/module.h"

#include "base/containers.h"
#include "toolchain/names.h"

static gp_ptx_symbol *declare(const gp_ptx_module *m, const gp_ptx_token *name) {
    g_autofree char *text = gp_ptx_text(name);
    gp_ptx_symbol *found = g_hash_table_lookup(m->by_name, text);
    if (!found) {
        found = g_new0(gp_ptx_symbol, 1);
        found->name = g_steal_pointer(&text);
        found->index = m->symbols->len;
        found->items = g_array_new(FALSE, FALSE, sizeof(guint));
        g_ptr_array_add(m->symbols, found);
        g_hash_table_insert(m->by_name, found->name, found);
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

static gp_ptx_item_kind kind_named_by(const gp_ptx_token *t) {
    static const char *const directives[] = {
        [GP_PTX_ITEM_SECTION] = ".section", [GP_PTX_ITEM_ALIAS] = ".alias",
        [GP_PTX_ITEM_FUNCTION] = ".func",   [GP_PTX_ITEM_KERNEL] = ".entry",
        [GP_PTX_ITEM_GLOBAL] = ".global",   [GP_PTX_ITEM_CONSTANT] = ".const",
        [GP_PTX_ITEM_SHARED] = ".shared",
    };
    for (size_t kind = GP_PTX_ITEM_SECTION; kind < G_N_ELEMENTS(directives); kind++) {
        if (gp_ptx_is(t, directives[kind]))
            return (gp_ptx_item_kind)kind;
    }
    return GP_PTX_ITEM_OTHER;
}

static gboolean is_code(gp_ptx_item_kind kind) {
    return kind == GP_PTX_ITEM_FUNCTION || kind == GP_PTX_ITEM_KERNEL;
}

// An alias takes its linkage from the declaration that has to come before it.
static void note_linkage(const gp_ptx_item *item, gboolean visible, gboolean weak) {
    gp_ptx_symbol *symbol = item->symbol;
    if (item->kind != GP_PTX_ITEM_ALIAS && !(item->external && symbol->defined)) {
        symbol->kind = item->kind;
        symbol->local = !visible && !weak && !item->external;
        symbol->weak = weak;
    }
    symbol->defined |= !item->external;
}

static gp_ptx_item read_item(const gp_ptx_module *m, gp_ptx_range rest) {
    gp_ptx_item made = {.tokens.first = rest.first};
    gboolean visible = FALSE;
    gboolean weak = FALSE;
    int parentheses = 0;
    int braces = 0;
    gp_ptx_token *body = NULL;
    gp_ptx_token *t = rest.first;
    for (gboolean ended = FALSE; !ended && t < rest.end; t++) {
        parentheses += gp_ptx_is(t, "(") - gp_ptx_is(t, ")");
        braces += gp_ptx_is(t, "{") - gp_ptx_is(t, "}");
        const gboolean section = made.kind == GP_PTX_ITEM_SECTION;
        if (!made.symbol && !section) {
            made.external |= gp_ptx_is(t, ".extern");
            visible |= gp_ptx_is(t, ".visible");
            weak |= gp_ptx_is(t, ".weak") || gp_ptx_is(t, ".common");
            made.kind = made.kind ? made.kind : kind_named_by(t);
            if (t->kind == GP_PTX_NAME && !parentheses)
                made.symbol = t->symbol = declare(m, t);
        }
        if (is_code(made.kind) && !body && gp_ptx_is(t, "{"))
            body = t;
        ended = braces <= 0 && (gp_ptx_is(t, ";") || ((body || section) && gp_ptx_is(t, "}")) ||
                                (t == rest.first && t->kind == GP_PTX_LINE));
    }
    made.tokens.end = t;
    made.statements = body ? gp_ptx_read_body((gp_ptx_range){body, t}) : NULL;
    if (made.symbol && !made.kind)
        made.kind = GP_PTX_ITEM_UNKNOWN;
    if (made.symbol)
        note_linkage(&made, visible, weak);
    return made;
}

static void resolve(const gp_ptx_module *m, const gp_ptx_item *item) {
    if (item->statements) {
        const gp_ptx_range header = {
            item->tokens.first, g_array_index(item->statements, gp_ptx_statement, 0).tokens.first};
        gp_ptx_resolve_body(header, item->statements, m->by_name);
    }
    for (gp_ptx_token *t = item->tokens.first; !is_code(item->kind) && t < item->tokens.end; t++) {
        if (gp_ptx_is(t, "generic") && gp_ptx_is(t + 1, "("))
            t->kind = GP_PTX_OTHER;
        g_autofree char *name = t->kind == GP_PTX_NAME ? gp_ptx_text(t) : NULL;
        t->symbol = name ? g_hash_table_lookup(m->by_name, name) : NULL;
    }
}

static void clear_item(void *item) {
    g_clear_pointer(&((gp_ptx_item *)item)->statements, g_array_unref);
}

gp_ptx_module gp_ptx_read(const char *ptx) {
    const gp_ptx_module m = {gp_ptx_tokenize(ptx), g_array_new(FALSE, FALSE, sizeof(gp_ptx_item)),
                             g_ptr_array_new_with_free_func(free_symbol),
                             g_hash_table_new(g_str_hash, g_str_equal)};
    g_array_set_clear_func(m.items, clear_item);
    gp_ptx_range rest = {&g_array_index(m.tokens, gp_ptx_token, 0),
                         &g_array_index(m.tokens, gp_ptx_token, m.tokens->len - 1)};
    while (rest.first < rest.end) {
        const gp_ptx_item item = read_item(&m, rest);
        g_array_append_val(m.items, item);
        rest.first = item.tokens.end;
    }
    GP_EACH(const gp_ptx_item, item, m.items)
        resolve(&m, item);
    return m;
}

void gp_ptx_clear(gp_ptx_module *m) {
    g_array_unref(m->tokens);
    g_array_unref(m->items);
    g_hash_table_unref(m->by_name);
    g_ptr_array_unref(m->symbols);
}

const gp_ptx_item *gp_ptx_definition(const gp_ptx_module *m, const gp_ptx_symbol *symbol) {
    const gp_ptx_item *found = NULL;
    GP_EACH(const guint, index, symbol->items) {
        const gp_ptx_item *item = &g_array_index(m->items, gp_ptx_item, *index);
        if (!found || found->external || (!item->external && !found->statements))
            found = item;
    }
    return found;
}

gboolean gp_ptx_is_listed(const gp_ptx_symbol *symbol, const char *const *names) {
    g_autofree char *name = names && *names ? gp_demangle(symbol->name) : NULL;
    return name && g_strv_contains(names, name);
}
