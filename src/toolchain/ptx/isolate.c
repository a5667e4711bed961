#include "toolchain/ptx/isolate.h"

#include "base/containers.h"
#include "toolchain/ptx/shape.h"

#include <string.h>

// NVRTC emits every constexpr static member that it sees, and literals for them.
static gboolean is_incidental(const char *name) {
    return name[0] == '$' || g_str_has_prefix(name, "__unnamed_") ||
           g_str_has_prefix(name, "_ZZ") || g_str_has_prefix(name, "_ZT") ||
           strstr(name, "7gpuplug6detail") || strstr(name, "4cuda3std") || strstr(name, "6thrust");
}

// Whether something outside the module may use what the item defines.
static gboolean is_root(const gp_ptx_item *item, const gp_isolation *how) {
    const gboolean shared = how->dispatcher;
    const gp_ptx_symbol *s = item->symbol;
    if (!s || item->external)
        return !s;
    if (how->kernels && s->kind != GP_PTX_ITEM_FUNCTION)
        return s->kind == GP_PTX_ITEM_KERNEL
                   ? g_strv_contains(how->kernels, s->name)
                   : s->kind != GP_PTX_ITEM_SHARED && (!s->local || !is_incidental(s->name));
    if (s->kind == GP_PTX_ITEM_FUNCTION || s->kind == GP_PTX_ITEM_KERNEL)
        return (shared && (s->kind == GP_PTX_ITEM_KERNEL || !s->local)) ||
               gp_ptx_is_listed(s, how->held_functions);
    const gboolean stored = s->kind == GP_PTX_ITEM_GLOBAL || s->kind == GP_PTX_ITEM_CONSTANT;
    return (shared && !s->local && !s->weak) || strstr(s->name, "gpuplug_record") ||
           (stored && !s->weak && !is_incidental(s->name));
}

// Debug information refers to labels in every function.
static gboolean has_debug_info(const gp_ptx_module *m) {
    GP_EACH(const gp_ptx_item, item, m->items) {
        if (item->kind == GP_PTX_ITEM_SECTION && gp_ptx_is(item->tokens.first + 1, ".debug_info"))
            return TRUE;
    }
    return FALSE;
}

// By symbol index: whether a root leads to it.
static gboolean *find_reached(const gp_ptx_module *m, const gp_isolation *how) {
    gboolean *reached = g_new0(gboolean, m->symbols->len + 1);
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(guint));
    const gboolean debug = has_debug_info(m);
    for (guint i = 0; i < m->items->len; i++) {
        const gp_ptx_item *item = &g_array_index(m->items, gp_ptx_item, i);
        if (is_root(item, how) || (debug && item->statements))
            g_array_append_val(pending, i);
    }
    for (guint next = 0; next < pending->len; next++) {
        const gp_ptx_range tokens =
            g_array_index(m->items, gp_ptx_item, g_array_index(pending, guint, next)).tokens;
        for (const gp_ptx_token *t = tokens.first; t < tokens.end; t++) {
            if (t->symbol && !reached[t->symbol->index]) {
                reached[t->symbol->index] = TRUE;
                g_array_append_vals(pending, t->symbol->items->data, t->symbol->items->len);
            }
        }
    }
    return reached;
}

// NVRTC does not escape a quotation mark in a file's name.
static void escape_file_name(char *line) {
    char *first = strchr(line, '"');
    const char *last = strrchr(line, '"');
    for (char *c = first ? first + 1 : line; first && c < last; c++) {
        if (*c == '"')
            *c = '\'';
    }
}

// Code from nvcc has stand-ins for these, which the rewrite knows by name.
static gboolean is_librarys(const gp_ptx_symbol *s) {
    return g_str_equal(s->name, "gpuplug_module") || g_str_equal(s->name, "gpuplug_called_outside");
}

static void write_item(GString *out, const gp_ptx_item *item, const char *suffix, gboolean shared) {
    const size_t start = out->len;
    const char *copied = item->tokens.first->start;
    for (const gp_ptx_token *t = item->tokens.first; t < item->tokens.end; t++) {
        g_string_append_len(out, copied, t->start + t->length - copied);
        copied = t->start + t->length;
        if (t->symbol && t->symbol->defined && (t->symbol->local || !shared) &&
            !is_librarys(t->symbol))
            g_string_append(out, suffix);
    }
    if (g_str_has_prefix(out->str + start, ".file"))
        escape_file_name(out->str + start);
    g_string_append_c(out, '\n');
}

// Makes the variables that are to be shared count as undefined.
static void undefine(const gp_ptx_module *m, const char *const *names) {
    for (guint i = 0; i < m->symbols->len; i++) {
        gp_ptx_symbol *s = m->symbols->pdata[i];
        if (!s->local && (s->kind == GP_PTX_ITEM_GLOBAL || s->kind == GP_PTX_ITEM_CONSTANT))
            s->defined &= !gp_ptx_is_listed(s, names);
    }
}

// The definition without its linkage and its initialiser.
static void write_declaration(GString *out, const gp_ptx_item *item) {
    gp_ptx_range declarator = {item->tokens.first + 1, item->tokens.first + 1};
    while (declarator.end < item->tokens.end && !strchr("=;", *declarator.end->start))
        declarator.end++;
    g_string_append(out, ".extern ");
    gp_ptx_copy(out, declarator);
    g_string_append(out, ";\n");
}

char *gp_ptx_isolate(const char *ptx, const gp_isolation *how, gp_digest *shape) {
    g_auto(gp_ptx_module) m = gp_ptx_read(ptx);
    g_autofree gboolean *reached = find_reached(&m, how);
    if (shape)
        *shape = gp_ptx_shape(&m, reached);
    undefine(&m, how->shared_variables);
    GString *out = g_string_new(NULL);
    GP_EACH(const gp_ptx_item, item, m.items) {
        const gp_ptx_symbol *s = item->symbol;
        if (s && !reached[s->index])
            continue;
        if (s && !s->defined && !item->external &&
            (item->kind == GP_PTX_ITEM_GLOBAL || item->kind == GP_PTX_ITEM_CONSTANT))
            write_declaration(out, item);
        else
            write_item(out, item, how->suffix, how->dispatcher);
    }
    return g_string_free(out, FALSE);
}
