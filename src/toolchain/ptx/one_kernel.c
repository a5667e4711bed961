#include "toolchain/ptx/one_kernel.h"

#include "base/containers.h"
#include "base/error.h"
#include "toolchain/names.h"
#include "toolchain/ptx/indirect_call.h"
#include "toolchain/ptx/module.h"

#include <string.h>

static gboolean is_state(const gp_ptx_item *item) {
    return item->symbol && g_str_equal(item->symbol->name, "gpuplug_module");
}

static gboolean has_pointers(const gp_ptx_item *item) {
    if (item->kind != GP_PTX_ITEM_GLOBAL && item->kind != GP_PTX_ITEM_CONSTANT)
        return FALSE;
    for (const gp_ptx_token *t = item->tokens.first; t < item->tokens.end; t++) {
        if (t->symbol && t->symbol != item->symbol)
            return TRUE;
    }
    return FALSE;
}

// By symbol index: whether the kernel leads to it.
static gboolean *find_reached(const gp_ptx_module *m, const gp_ptx_symbol *kernel) {
    gboolean *reached = g_new0(gboolean, m->symbols->len + 1);
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(guint));
    if (kernel)
        g_array_append_vals(pending, kernel->items->data, kernel->items->len);
    for (guint next = 0; next < pending->len; next++) {
        const gp_ptx_item *item =
            &g_array_index(m->items, gp_ptx_item, g_array_index(pending, guint, next));
        for (const gp_ptx_token *t = has_pointers(item) ? item->tokens.end : item->tokens.first;
             t < item->tokens.end; t++) {
            if (t->symbol && !reached[t->symbol->index]) {
                reached[t->symbol->index] = TRUE;
                g_array_append_vals(pending, t->symbol->items->data, t->symbol->items->len);
            }
        }
    }
    return reached;
}

// The variable with another linkage, and without its initialiser.
static void write_variable(GString *out, const char *linkage, const gp_ptx_item *item) {
    gp_ptx_range declarator = {item->tokens.first, item->tokens.first};
    while (!gp_ptx_is(declarator.first, ".global") && !gp_ptx_is(declarator.first, ".const") &&
           declarator.first + 1 < item->tokens.end)
        declarator.first++;
    for (declarator.end = declarator.first + 1;
         declarator.end < item->tokens.end && !strchr("=;", *declarator.end->start);)
        declarator.end++;
    g_string_append_printf(out, "%s ", linkage);
    gp_ptx_copy(out, declarator);
    g_string_append_c(out, ';');
}

char *gp_ptx_one_kernel(const char *ptx, const char *kernel) {
    g_auto(gp_ptx_module) m = gp_ptx_read(ptx);
    g_autofree gboolean *reached = find_reached(&m, g_hash_table_lookup(m.by_name, kernel));
    GString *out = g_string_new(NULL);
    GP_EACH(const gp_ptx_item, item, m.items) {
        if (item->symbol && !reached[item->symbol->index])
            continue;
        if (is_state(item) || has_pointers(item))
            write_variable(out, is_state(item) ? ".visible" : ".extern", item);
        else
            gp_ptx_copy(out, item->tokens);
        g_string_append_c(out, '\n');
    }
    return g_string_free(out, FALSE);
}

static gboolean check_use(const gp_ptx_symbol *s, gboolean called, GError **error) {
    if (s->kind != GP_PTX_ITEM_FUNCTION && s->kind != GP_PTX_ITEM_KERNEL)
        return TRUE;
    if (gp_is_device_runtime(s->name))
        return gp_fail(error, PLUGIN_ERROR_UNSUPPORTED, "it uses the CUDA runtime on the device");
    if (called && (s->defined || gp_is_drivers_name(s->name)))
        return TRUE;
    g_autofree char *name = gp_demangle(s->name);
    return gp_fail(error, PLUGIN_ERROR_UNSUPPORTED,
                   called
                       ? "it calls '%s', whose file has no LTO-IR or other floating-point options"
                       : "it takes the address of '%s'; mark the slot inline instead",
                   name);
}

static gboolean check_calls(const gp_ptx_item *function, GError **error) {
    GP_EACH(const gp_ptx_statement, each, function->statements) {
        const gp_ptx_token *callee = gp_ptx_callee(each);
        if (callee && !callee->symbol)
            return gp_fail(
                error, PLUGIN_ERROR_UNSUPPORTED,
                "it also calls through a pointer, a plugin_ref or a plugin's own slot; mark "
                "the slot inline instead");
    }
    return TRUE;
}

static gboolean check_uses(const gp_ptx_item *function, GError **error) {
    GP_EACH(const gp_ptx_statement, each, function->statements) {
        const gp_ptx_token *callee = gp_ptx_callee(each);
        for (const gp_ptx_token *t = each->tokens.first; t < each->tokens.end; t++) {
            if (t->symbol && !check_use(t->symbol, t == callee, error))
                return FALSE;
        }
    }
    return TRUE;
}

gboolean gp_ptx_stands_alone(const char *ptx, GError **error) {
    g_auto(gp_ptx_module) m = gp_ptx_read(ptx);
    GP_EACH(const gp_ptx_item, item, m.items) {
        if (item->statements && !check_calls(item, error))
            return FALSE;
    }
    GP_EACH(const gp_ptx_item, item, m.items) {
        if (item->statements && !check_uses(item, error))
            return FALSE;
    }
    return TRUE;
}
