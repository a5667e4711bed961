#include "toolchain/ptx/indirect_call.h"

#include "base/containers.h"
#include "toolchain/names.h"
#include "toolchain/ptx/variable.h"

#include <string.h>

// Steps over "(...)", and gives what is inside. With no such list, that is an empty range.
static gp_ptx_range take_list(gp_ptx_range *rest) {
    const gboolean opened = gp_ptx_skip(rest, "(");
    gp_ptx_range inside = {rest->first, rest->first};
    while (opened && rest->first < rest->end && !gp_ptx_skip(rest, ")"))
        inside.end = ++rest->first;
    return inside;
}

const gp_ptx_token *gp_ptx_callee(const gp_ptx_statement *statement) {
    if (statement->kind != GP_PTX_INSTRUCTION || !gp_ptx_is(statement->opcode, "call"))
        return NULL;
    gp_ptx_range rest = gp_ptx_operands(statement);
    take_list(&rest);
    gp_ptx_skip(&rest, ",");
    return rest.first < rest.end ? rest.first : NULL;
}

// What an instruction may write: its first operand, unless that is an address.
static gp_ptx_range destination_of(const gp_ptx_statement *instruction) {
    const gp_ptx_range operands = gp_ptx_operands(instruction);
    gp_ptx_range first = {operands.first, operands.first};
    for (int depth = 0; first.end < operands.end && !gp_ptx_is(first.first, "[") &&
                        (depth || !gp_ptx_is(first.end, ","));
         first.end++)
        depth += !!strchr("{(", *first.end->start) - !!strchr("})", *first.end->start);
    return first;
}

// For each register's name, the instructions that write it.
static GHashTable *find_definitions(const GArray *statements) {
    GHashTable *definitions =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    GP_EACH(const gp_ptx_statement, each, statements) {
        const gp_ptx_range written =
            each->kind == GP_PTX_INSTRUCTION ? destination_of(each) : (gp_ptx_range){0};
        for (const gp_ptx_token *t = written.first; t < written.end; t++) {
            g_autofree char *name = gp_ptx_text(t);
            GPtrArray *writers = g_hash_table_lookup(definitions, name);
            if (!writers)
                g_hash_table_insert(definitions, g_steal_pointer(&name),
                                    writers = g_ptr_array_new());
            g_ptr_array_add(writers, (void *)each);
        }
    }
    return definitions;
}

// device.cuh chooses between a table entry's address and the stand-in, so a register holds a slot's
// address if each way to it is such a choice, or the stand-in itself. Missing one only costs time,
// since the look-up lets real addresses through.
static gboolean holds_slot(GHashTable *definitions, const gp_ptx_token *t, gboolean stand_in_only,
                           int *budget) {
    g_autofree char *name = gp_ptx_text(t);
    const GPtrArray *writers = g_hash_table_lookup(definitions, name);
    if (t->symbol || !writers || --*budget < 0)
        return t->symbol && gp_is_slot_stand_in(t->symbol->name);
    for (guint i = 0; i < writers->len; i++) {
        const gp_ptx_statement *writer = writers->pdata[i];
        const gp_ptx_range operands = gp_ptx_operands(writer);
        const ptrdiff_t count = operands.end - operands.first;
        const gboolean copy = gp_ptx_is(writer->opcode, "mov") && count == 3;
        const gboolean choice = gp_ptx_is(writer->opcode, "selp") && count == 7 && !stand_in_only;
        if (!(copy && holds_slot(definitions, operands.first + 2, stand_in_only, budget)) &&
            !(choice && (holds_slot(definitions, operands.first + 2, TRUE, budget) ||
                         holds_slot(definitions, operands.first + 4, TRUE, budget))))
            return FALSE;
    }
    return TRUE;
}

static gboolean share_a_name(gp_ptx_range a, gp_ptx_range b) {
    for (const gp_ptx_token *t = a.first; t < a.end; t++) {
        for (const gp_ptx_token *u = b.first; gp_ptx_is_identifier(t) && u < b.end; u++) {
            if (gp_ptx_same_text(t, u))
                return TRUE;
        }
    }
    return FALSE;
}

// call (result), pointer, (arguments), prototype;
static const gp_ptx_token *read_operands(gp_indirect_call *call) {
    gp_ptx_range rest = gp_ptx_operands(call->call);
    call->result = take_list(&rest);
    gp_ptx_skip(&rest, ",");
    rest.first++;
    gp_ptx_skip(&rest, ",");
    call->arguments = take_list(&rest);
    gp_ptx_skip(&rest, ",");
    return call->call->opcode == call->call->tokens.first && rest.end - rest.first == 1 ? rest.first
                                                                                        : NULL;
}

// .callprototype (result) _ (arguments);
static gboolean read_prototype(gp_indirect_call *call, const gp_ptx_statement *prototype) {
    gp_ptx_range rest = prototype->tokens;
    if (!gp_ptx_skip(&rest, ".callprototype"))
        return FALSE;
    call->prototype = prototype;
    call->result_type = take_list(&rest);
    const gboolean named = gp_ptx_skip(&rest, "_");
    call->argument_types = take_list(&rest);
    gp_ptx_skip(&rest, ".noreturn");
    return named && gp_ptx_skip(&rest, ";");
}

// Stores move down to the call, past any other instructions, and loads move up to it.
static gboolean can_move_past(const gp_indirect_call *call, const gp_ptx_statement *other) {
    const GPtrArray *moved = other < call->call ? call->before : call->after;
    for (guint i = 0; i < moved->len; i++) {
        const gp_ptx_statement *each = moved->pdata[i];
        if (other < call->call ? each < other && share_a_name(destination_of(other), each->tokens)
                               : each > other && share_a_name(destination_of(each), other->tokens))
            return FALSE;
    }
    return TRUE;
}

static gboolean uses_parameters(const gp_indirect_call *call, const gp_ptx_statement *statement) {
    return share_a_name(statement->tokens, call->result) ||
           share_a_name(statement->tokens, call->arguments);
}

// Sorts a statement that names one of the call's parameters into `before` or `after`.
static gboolean take_parameter_statement(gp_indirect_call *call, const gp_ptx_statement *each) {
    const gboolean before = each < call->call;
    g_ptr_array_add(before ? call->before : call->after, (void *)each);
    if (each->kind == GP_PTX_DIRECTIVE)
        return before && gp_ptx_is(each->opcode, ".param");
    return gp_ptx_is(each->opcode, before ? "st" : "ld") &&
           g_str_has_prefix(each->opcode[1].start, ".param");
}

// The compilers give each call a block of its own, with straight code in it.
static gboolean take_apart(gp_indirect_call *call, const GArray *statements) {
    const gp_ptx_token *label = read_operands(call);
    const gp_ptx_statement *const open =
        &g_array_index(statements, gp_ptx_statement, call->call->block);
    const gp_ptx_statement *const last =
        &g_array_index(statements, gp_ptx_statement, statements->len - 1);
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    for (const gp_ptx_statement *each = open + 1; label && each < last; each++) {
        if (each->kind == GP_PTX_CLOSE)
            break;
        if (each == call->call || each->kind == GP_PTX_LOCATION)
            continue;
        if (each->kind == GP_PTX_LABEL) {
            if (!gp_ptx_same_text(each->opcode, label) || !read_prototype(call, ++each))
                return FALSE;
        } else if (each->kind == GP_PTX_OPEN || gp_ptx_callee(each) ||
                   gp_ptx_is(each->opcode, "bra")) {
            return FALSE;
        } else if (uses_parameters(call, each)) {
            if (!take_parameter_statement(call, each))
                return FALSE;
        } else if (each->kind == GP_PTX_INSTRUCTION) {
            g_ptr_array_add(others, (void *)each);
        }
    }
    for (guint i = 0; i < others->len; i++) {
        if (!can_move_past(call, others->pdata[i]))
            return FALSE;
    }
    return call->prototype != NULL;
}

static void clear_call(void *data) {
    const gp_indirect_call *call = data;
    g_ptr_array_unref(call->before);
    g_ptr_array_unref(call->after);
}

GArray *gp_find_indirect_calls(const GArray *statements, GError **error) {
    enum { MOST_REGISTERS_FOLLOWED = 32 };
    g_autoptr(GArray) calls = g_array_new(FALSE, FALSE, sizeof(gp_indirect_call));
    g_array_set_clear_func(calls, clear_call);
    g_autoptr(GHashTable) definitions = NULL;
    GP_EACH(const gp_ptx_statement, each, statements) {
        const gp_ptx_token *callee = gp_ptx_callee(each);
        if (!callee || callee->symbol)
            continue;
        definitions = definitions ? definitions : find_definitions(statements);
        int budget = MOST_REGISTERS_FOLLOWED;
        if (holds_slot(definitions, callee, FALSE, &budget))
            continue;
        gp_indirect_call call = {.call = each,
                                 .pointer = callee,
                                 .before = g_ptr_array_new(),
                                 .after = g_ptr_array_new()};
        const gboolean understood = take_apart(&call, statements);
        g_array_append_val(calls, call);
        if (!understood) {
            gp_ptx_refuse(each->tokens, error);
            return NULL;
        }
    }
    return g_steal_pointer(&calls);
}
