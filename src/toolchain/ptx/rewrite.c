#include "toolchain/ptx/rewrite.h"

#include "base/containers.h"
#include "toolchain/names.h"
#include "toolchain/ptx/checked_call.h"
#include "toolchain/ptx/variable.h"

#include <string.h>

// Symbols in the order in which they were first needed.
typedef struct symbol_list {
    GPtrArray *symbols;
    guint *positions; // by symbol index: 1 for the first, and 0 for those not listed
} symbol_list;

static guint list_symbol(const symbol_list *list, const gp_ptx_symbol *symbol) {
    if (!list->positions[symbol->index]) {
        g_ptr_array_add(list->symbols, (void *)symbol);
        list->positions[symbol->index] = list->symbols->len;
    }
    return list->positions[symbol->index] - 1;
}

typedef struct rewriter {
    const gp_ptx_module *module;
    const gp_rewrite_options *options;
    symbol_list words, addresses;
    symbol_list placeholders; // variables with homes that a record points at
    GVariantBuilder *variables;
    gp_checked_calls *calls;
    GString *out;
} rewriter;

static gboolean is_record(const gp_ptx_symbol *s) {
    return strstr(s->name, "gpuplug_record") != NULL;
}

static gboolean is_module_state(const gp_ptx_symbol *s) {
    return s && g_str_equal(s->name, "gpuplug_module");
}

// The maths library's tables stay in the module, since nothing can keep their addresses. So does
// whatever the driver defines.
static gboolean gets_home(const rewriter *r, const gp_ptx_symbol *s) {
    if (s && s->kind == GP_PTX_ITEM_CONSTANT)
        return r->options->constants_in_homes && !is_module_state(s);
    return s && s->kind == GP_PTX_ITEM_GLOBAL && !is_record(s) &&
           !g_str_has_prefix(s->name, s->defined ? "__cudart_" : "__cuda") &&
           (s->defined || !g_str_has_prefix(s->name, "__nv_"));
}

// Whether an operand that names a symbol is read from a word. It also lists the real addresses that
// this needs.
static gboolean needs_word(const rewriter *r, const gp_ptx_token *t) {
    const gp_ptx_symbol *s = t->symbol;
    // A pointer into constant memory would be followed as one into global memory.
    const gboolean escapes =
        r->options->constants_in_homes && is_module_state(s) && !gp_ptx_is(t - 1, "[");
    if (s->kind == GP_PTX_ITEM_FUNCTION || escapes)
        list_symbol(&r->addresses, s);
    return s->kind == GP_PTX_ITEM_FUNCTION ? !gp_is_slot_stand_in(s->name)
                                           : escapes || gets_home(r, s);
}

// The instruction's modifier for constant memory, if it is to use global memory instead.
static const gp_ptx_token *constant_space(const rewriter *r, const gp_ptx_statement *each) {
    const gp_ptx_token *space = NULL;
    for (const gp_ptx_token *t = each->tokens.first;
         r->options->constants_in_homes && t < each->tokens.end; t++) {
        if (is_module_state(t->symbol) && gp_ptx_is(t - 1, "["))
            return NULL;
        space = gp_ptx_is(t, ".const") ? t : space;
    }
    return space;
}

// Appends an instruction that has each such operand in a register, loaded just before it.
static gboolean write_instruction(const rewriter *r, GString *out, const gp_ptx_statement *each,
                                  GError **error) {
    const gp_ptx_token *callee = gp_ptx_callee(each);
    const char *copied = each->tokens.first->start;
    g_autoptr(GString) instruction = NULL;
    guint registers = 0;
    const gp_ptx_token *space = constant_space(r, each);
    for (gp_ptx_token *t = each->tokens.first; t < each->tokens.end; t++) {
        if (t != space && (!t->symbol || t == callee || !needs_word(r, t)))
            continue;
        if (each->kind != GP_PTX_INSTRUCTION || gp_ptx_is(t + 1, "["))
            return gp_ptx_refuse(each->tokens, error);
        if (!instruction) {
            instruction = g_string_new(NULL);
            g_string_append(out, "{ ");
        }
        if (t == space) {
            g_string_append_len(instruction, copied, t->start - copied);
            g_string_append(instruction, gp_ptx_is(each->opcode, "ld") ? ".global.nc" : ".global");
            copied = t->start + t->length;
            continue;
        }
        const guint n = registers++;
        g_string_append_printf(
            out, ".reg .b64 %%gp_word%u; ld.%s.u64 %%gp_word%u, [" GP_WORDS_SYMBOL "%s+%u]; ", n,
            r->options->how == GP_REWRITE_CONSTANT_WORDS ? "const" : "global.nc", n,
            r->options->suffix, 8 * list_symbol(&r->words, t->symbol));
        g_string_append_len(instruction, copied, t->start - copied);
        g_string_append_printf(instruction, "%%gp_word%u", n);
        // Only between brackets can a register have an offset.
        gp_ptx_range rest = {t + 1, each->tokens.end};
        guint64 offset = 0;
        if (!gp_ptx_is(t - 1, "[") && (gp_ptx_skip(&rest, "+") || gp_ptx_is(rest.first, "-"))) {
            if (!gp_ptx_take_integer(&rest, &offset))
                return gp_ptx_refuse(each->tokens, error);
            g_string_append_printf(out, "add.s64 %%gp_word%u, %%gp_word%u, %" G_GINT64_FORMAT "; ",
                                   n, n, (gint64)offset);
            t = rest.first - 1;
        }
        copied = t->start + t->length;
    }
    const gp_ptx_token *last = each->tokens.end - 1;
    g_string_append(out, instruction ? instruction->str : "");
    g_string_append_len(out, copied, last->start + last->length - copied);
    g_string_append(out, instruction ? " }\n" : "\n");
    return TRUE;
}

static gboolean write_call(const rewriter *r, const gp_indirect_call *call, GError **error) {
    g_autoptr(GString) before = g_string_new(NULL);
    g_autoptr(GString) after = g_string_new(NULL);
    for (guint i = 0; i < call->before->len + call->after->len; i++) {
        const gboolean early = i < call->before->len;
        if (!write_instruction(
                r, early ? before : after,
                early ? call->before->pdata[i] : call->after->pdata[i - call->before->len], error))
            return FALSE;
    }
    return gp_write_checked_call(r->calls, r->out, call, before->str, after->str, error);
}

static void add_all(GHashTable *set, const GPtrArray *statements) {
    for (guint i = 0; i < statements->len; i++)
        g_hash_table_add(set, statements->pdata[i]);
}

static gboolean write_function(const rewriter *r, const gp_ptx_item *item, GError **error) {
    g_autoptr(GArray) calls = gp_find_indirect_calls(item->statements, error);
    if (!calls)
        return FALSE;
    g_autoptr(GHashTable) moved = g_hash_table_new(NULL, NULL);
    GP_EACH(const gp_indirect_call, call, calls) {
        add_all(moved, call->before);
        add_all(moved, call->after);
        g_hash_table_add(moved, (void *)call->prototype);
        g_hash_table_add(moved, (void *)(call->prototype - 1));
    }
    gp_ptx_copy(r->out,
                (gp_ptx_range){item->tokens.first,
                               g_array_index(item->statements, gp_ptx_statement, 0).tokens.first});
    g_string_append_c(r->out, '\n');
    // Its failed assertion would make each kernel one that may need the driver's buffers.
    if (item->symbol && g_str_equal(item->symbol->name, "gpuplug_called_outside")) {
        g_string_append(r->out, "{ ret; }\n");
        return TRUE;
    }
    guint next = 0;
    GP_EACH(const gp_ptx_statement, each, item->statements) {
        if (gp_ptx_is(each->opcode, ".global"))
            return gp_ptx_refuse(each->tokens, error);
        if (next < calls->len && g_array_index(calls, gp_indirect_call, next).call == each) {
            if (!write_call(r, &g_array_index(calls, gp_indirect_call, next++), error))
                return FALSE;
        } else if (!g_hash_table_contains(moved, each) &&
                   !write_instruction(r, r->out, each, error)) {
            return FALSE;
        }
    }
    return TRUE;
}

static void describe_variable(const rewriter *r, const gp_ptx_symbol *s, const gp_ptx_variable *v) {
    GVariantBuilder pointers;
    g_variant_builder_init(&pointers, G_VARIANT_TYPE("a(tst)"));
    GP_EACH(const gp_ptx_pointer, pointer, v->pointers) {
        g_variant_builder_add(&pointers, "(tst)", (guint64)pointer->offset, pointer->target->name,
                              pointer->addend);
        if (!gets_home(r, pointer->target))
            list_symbol(&r->addresses, pointer->target);
    }
    const guint flags = (gets_home(r, s) ? GP_REWRITTEN_HOME : 0) |
                        (s->defined ? GP_REWRITTEN_DEFINED : 0) |
                        (s->local ? GP_REWRITTEN_LOCAL : 0) | (s->weak ? GP_REWRITTEN_WEAK : 0) |
                        (v->managed ? GP_REWRITTEN_MANAGED : 0);
    g_variant_builder_add(
        r->variables, "(sutt@aya(tst))", s->name, flags, (guint64)v->size, (guint64)v->alignment,
        g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, v->initial->data, v->initial->len, 1),
        &pointers);
}

static void write_without_pointers(GString *out, const gp_ptx_symbol *s, const gp_ptx_variable *v) {
    g_string_append_printf(out, "%s .const .align %zu .b8 %s[%zu] = {",
                           s->local  ? ""
                           : s->weak ? ".weak"
                                     : ".visible",
                           v->alignment, s->name, v->size);
    for (guint i = 0; i < v->initial->len; i++)
        g_string_append_printf(out, "%s%u", i ? ", " : "", v->initial->data[i]);
    g_string_append(out, "};\n");
}

static gboolean names_another_symbol(const gp_ptx_item *item) {
    for (const gp_ptx_token *t = item->tokens.first; t < item->tokens.end; t++) {
        if (t->symbol && gp_ptx_is(t - 1, "="))
            return TRUE;
        if (t->symbol && t > item->tokens.first && strchr("({,", *t[-1].start))
            return TRUE;
    }
    return FALSE;
}

// Debug information gets a null address for a variable that has left the module.
static void write_verbatim(const rewriter *r, const gp_ptx_item *item) {
    const char *copied = item->tokens.first->start;
    for (const gp_ptx_token *t = item->tokens.first; t < item->tokens.end; t++) {
        const gboolean nulled = item->kind == GP_PTX_ITEM_SECTION && gets_home(r, t->symbol);
        if (!nulled && gets_home(r, t->symbol))
            list_symbol(&r->placeholders, t->symbol);
        g_string_append_len(r->out, copied, t->start + (nulled ? 0 : t->length) - copied);
        g_string_append(r->out, nulled ? "0" : "");
        copied = t->start + t->length;
    }
    g_string_append_c(r->out, '\n');
}

static gboolean write_item(const rewriter *r, const gp_ptx_item *item, GError **error) {
    const gp_ptx_symbol *s = item->symbol;
    if (item->kind == GP_PTX_ITEM_UNKNOWN)
        return gp_ptx_refuse(item->tokens, error);
    if (item->statements)
        return write_function(r, item, error);
    const gboolean constant_with_pointers =
        s && s->kind == GP_PTX_ITEM_CONSTANT && names_another_symbol(item);
    if (!s || (!gets_home(r, s) && !constant_with_pointers)) {
        write_verbatim(r, item);
        return TRUE;
    }
    if (item != gp_ptx_definition(r->module, s))
        return TRUE;
    g_auto(gp_ptx_variable) variable = {0};
    if (!gp_ptx_read_variable(item, &variable, error))
        return FALSE;
    describe_variable(r, s, &variable);
    if (constant_with_pointers)
        write_without_pointers(r->out, s, &variable);
    return TRUE;
}

// What the code may use anywhere, and so has to come first.
static char *write_declarations(const rewriter *r) {
    GString *out = g_string_new(NULL);
    if (r->words.symbols->len)
        g_string_append_printf(out, ".visible .%s .align 8 .u64 " GP_WORDS_SYMBOL "%s[%u];\n",
                               r->options->how == GP_REWRITE_CONSTANT_WORDS ? "const" : "global",
                               r->options->suffix, r->words.symbols->len);
    for (guint i = 0; i < r->placeholders.symbols->len; i++)
        g_string_append_printf(out, ".global .b8 %s[1];\n",
                               ((const gp_ptx_symbol *)r->placeholders.symbols->pdata[i])->name);
    return g_string_free(g_string_append(out, r->calls->declarations->str), FALSE);
}

static void write_addresses(const rewriter *r) {
    const GPtrArray *listed = r->addresses.symbols;
    if (!listed->len)
        return;
    g_string_append_printf(r->out,
                           ".visible .global .align 8 .u64 " GP_ADDRESSES_SYMBOL "%s[%u] = {",
                           r->options->suffix, listed->len);
    for (guint i = 0; i < listed->len; i++) {
        const gp_ptx_symbol *s = listed->pdata[i];
        const gboolean code = s->kind == GP_PTX_ITEM_FUNCTION || s->kind == GP_PTX_ITEM_KERNEL;
        g_string_append_printf(r->out, code ? "%s%s" : "%sgeneric(%s)", i ? ", " : "", s->name);
    }
    g_string_append(r->out, "};\n");
}

static gboolean is_header(const gp_ptx_item *item) {
    const gp_ptx_token *t = item->tokens.first;
    return t->kind == GP_PTX_LINE && !g_str_has_prefix(t->start, ".file") &&
           !g_str_has_prefix(t->start, ".loc");
}

static gboolean write_module(const rewriter *r, GError **error) {
    size_t header_end = 0;
    GP_EACH(const gp_ptx_item, item, r->module->items) {
        const gboolean follows_header = r->out->len == header_end;
        if (!write_item(r, item, error))
            return FALSE;
        header_end = follows_header && is_header(item) ? r->out->len : header_end;
    }
    write_addresses(r);
    g_autofree char *declarations = write_declarations(r);
    g_string_insert(r->out, (gssize)header_end, declarations);
    return TRUE;
}

static symbol_list new_list(const gp_ptx_module *m) {
    return (symbol_list){g_ptr_array_new(), g_new0(guint, m->symbols->len + 1)};
}

// Frees the list, and returns its names.
static GVariant *end_list(symbol_list list) {
    GVariantBuilder names;
    g_variant_builder_init(&names, G_VARIANT_TYPE_STRING_ARRAY);
    for (guint i = 0; i < list.symbols->len; i++)
        g_variant_builder_add(&names, "s", ((const gp_ptx_symbol *)list.symbols->pdata[i])->name);
    g_ptr_array_unref(list.symbols);
    g_free(list.positions);
    return g_variant_builder_end(&names);
}

char *gp_ptx_rewrite(const char *ptx, const gp_rewrite_options *options, GVariant **description,
                     GError **error) {
    g_auto(gp_ptx_module) m = gp_ptx_read(ptx);
    g_auto(gp_checked_calls) calls = gp_checked_calls_new();
    GVariantBuilder variables;
    g_variant_builder_init(&variables, G_VARIANT_TYPE("a" GP_REWRITE_VARIABLE_TYPE));
    const rewriter r = {&m,           options,    new_list(&m), new_list(&m),
                        new_list(&m), &variables, &calls,       g_string_new(NULL)};
    for (guint i = 0; i < m.symbols->len; i++) {
        const gp_ptx_symbol *s = m.symbols->pdata[i];
        if (s->kind == GP_PTX_ITEM_FUNCTION && s->defined &&
            gp_ptx_is_listed(s, options->held_functions))
            list_symbol(&r.addresses, s);
    }
    const gboolean understood = write_module(&r, error);
    g_variant_unref(end_list(r.placeholders));
    g_autoptr(GVariant) described =
        g_variant_ref_sink(g_variant_new("(sa" GP_REWRITE_VARIABLE_TYPE "@as@as)", options->suffix,
                                         &variables, end_list(r.words), end_list(r.addresses)));
    *description = understood ? g_steal_pointer(&described) : NULL;
    return g_string_free(r.out, !understood);
}
