#include "toolchain/ptx/checked_call.h"

#include "toolchain/ptx/variable.h"

#include <gpuplug/detail/abi.h>
#include <pointers.h>

gp_checked_calls gp_checked_calls_new(void) {
    return (gp_checked_calls){g_string_new(NULL),
                              g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL), 0};
}

void gp_checked_calls_clear(gp_checked_calls *calls) {
    g_string_free(calls->declarations, TRUE);
    g_hash_table_unref(calls->stand_ins);
}

static gboolean is_empty(gp_ptx_range range) {
    return range.first == range.end;
}

// A prototype's list, with `name` and a count for each `_` in it.
static void write_named(GString *out, gp_ptx_range list, const char *name) {
    guint count = 0;
    for (const gp_ptx_token *t = list.first; t < list.end; t++) {
        if (gp_ptx_is(t, "_"))
            g_string_append_printf(out, " %s%u", name, count++);
        else
            g_string_append_printf(out, " %.*s", (int)t->length, t->start);
    }
}

// .param [.align A] TYPE _ [[COUNT]]
static gboolean write_zero_result(GString *out, gp_ptx_range type) {
    enum { LARGEST_RESULT = 1 << 16 };
    guint64 alignment = 0;
    guint64 count = 1;
    if (is_empty(type))
        return TRUE;
    if (!gp_ptx_skip(&type, ".param") ||
        (gp_ptx_skip(&type, ".align") && !gp_ptx_take_integer(&type, &alignment)) || is_empty(type))
        return FALSE;
    const size_t element = gp_ptx_type_size(type.first++);
    if (!element || !gp_ptx_skip(&type, "_") ||
        (gp_ptx_skip(&type, "[") &&
         !(gp_ptx_take_integer(&type, &count) && gp_ptx_skip(&type, "]"))) ||
        !is_empty(type) || count > LARGEST_RESULT)
        return FALSE;
    const size_t step = element == 1 && alignment >= 4 && count % 4 == 0 ? 4 : element;
    for (size_t at = 0; at < count * element; at += step)
        g_string_append_printf(out, "st.param.b%zu [gpuplug_result0+%zu], 0;\n", 8 * step, at);
    return TRUE;
}

// The number of a function that takes the place of a bad pointer's, and gets that pointer as one
// more argument. 0 if the prototype is not understood.
static guint stand_in_for(gp_checked_calls *calls, const gp_indirect_call *call) {
    g_autoptr(GString) result = g_string_new(NULL);
    g_autoptr(GString) arguments = g_string_new(NULL);
    write_named(result, call->result_type, "gpuplug_result");
    write_named(arguments, call->argument_types, "gpuplug_argument");
    g_autofree char *key = g_strconcat(result->str, "\n", arguments->str, NULL);
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(calls->stand_ins, key));
    if (number)
        return number;
    number = g_hash_table_size(calls->stand_ins) + 1;
    g_hash_table_insert(calls->stand_ins, g_steal_pointer(&key), GUINT_TO_POINTER(number));

    GString *out = calls->declarations;
    if (number == 1)
        g_string_append_printf(out,
                               ".extern .const .align 8 .b8 gpuplug_module[%zu];\n"
                               ".extern .const .align 8 .b8 gpuplug_functions[%zu];\n",
                               sizeof(gpuplug_state), sizeof(gp_function_table));
    g_string_append_printf(
        out,
        ".func %s%s%s gpuplug_bad_pointer_%u(%s%s .param .b64 gpuplug_pointer) {\n"
        ".reg .b64 %%pointer, %%signals;\n"
        "ld.param.b64 %%pointer, [gpuplug_pointer];\n"
        "or.b64 %%pointer, %%pointer, %#llx;\n"
        "ld.const.u64 %%signals, [gpuplug_module+%zu];\n"
        "st.volatile.u64 [%%signals+%zu], %%pointer;\n",
        result->len ? "(" : "", result->str, result->len ? ")" : "", number, arguments->str,
        arguments->len ? "," : "", GP_BAD_POINTER, offsetof(gpuplug_state, signals),
        offsetof(gpuplug_signals, bad_call));
    const gboolean understood = write_zero_result(out, call->result_type);
    g_string_append(out, "ret;\n}\n");
    return understood ? number : 0;
}

// Jumps to its call, with the function's address, if the pointer is a number that this module has.
static void write_function_look_up(GString *out, guint site) {
    g_string_append_printf(out,
                           "mov.b64 {%%gp_low, %%gp_tag}, %%gp_pointer;\n"
                           "ld.const.u32 %%gp_count, [gpuplug_functions+%zu];\n"
                           "ld.const.u64 %%gp_table, [gpuplug_functions+%zu];\n"
                           "min.u32 %%gp_index, %%gp_low, %%gp_count;\n"
                           "mad.wide.u32 %%gp_at, %%gp_index, 8, %%gp_table;\n"
                           "ld.global.nc.u64 %%gp_callee, [%%gp_at];\n"
                           "setp.eq.u32 %%gp_ok, %%gp_tag, %#x;\n"
                           "mov.b64 {%%gp_index, %%gp_count}, %%gp_callee;\n"
                           "or.b32 %%gp_index, %%gp_index, %%gp_count;\n"
                           "setp.ne.and.u32 %%gp_ok, %%gp_index, 0, %%gp_ok;\n"
                           "@%%gp_ok bra $gp_number%u;\n",
                           offsetof(gp_function_table, last),
                           offsetof(gp_function_table, addresses), GP_FUNCTION_TAG, site);
}

// The same if the pointer is a real address in this module's code.
static void write_address_check(GString *out, guint site) {
    g_string_append_printf(out,
                           "mov.b64 %%gp_callee, %%gp_pointer;\n"
                           "ld.const.u64 %%gp_at, [gpuplug_functions+%zu];\n"
                           "sub.s64 %%gp_at, %%gp_callee, %%gp_at;\n"
                           "ld.const.u64 %%gp_table, [gpuplug_functions+%zu];\n"
                           "setp.lt.u64 %%gp_ok, %%gp_at, %%gp_table;\n"
                           "@%%gp_ok bra $gp_address%u;\n",
                           offsetof(gp_function_table, code_start),
                           offsetof(gp_function_table, code_size), site);
}

// Follows a slot as device.cuh does. Anything else leads to entry 0, and so to the stand-in.
static void write_slot_look_up(GString *out, guint stand_in) {
    G_STATIC_ASSERT(offsetof(gpuplug_entry, parameters) == offsetof(gpuplug_entry, call) + 8);
    g_string_append_printf(out,
                           "ld.const.u32 %%gp_count, [gpuplug_module+%zu];\n"
                           "ld.const.u64 %%gp_table, [gpuplug_module+%zu];\n"
                           "shr.u32 %%gp_index, %%gp_low, 1;\n"
                           "setp.eq.u32 %%gp_ok, %%gp_tag, %#x;\n"
                           "setp.lt.and.u32 %%gp_ok, %%gp_index, %%gp_count, %%gp_ok;\n"
                           "selp.b32 %%gp_index, %%gp_index, 0, %%gp_ok;\n"
                           "mad.wide.u32 %%gp_at, %%gp_index, %zu, %%gp_table;\n"
                           "ld.global.u32 %%gp_index, [%%gp_at+%zu];\n"
                           "mad.wide.u32 %%gp_at, %%gp_index, %zu, %%gp_table;\n"
                           "ld.global.v2.u64 {%%gp_callee, %%gp_extra}, [%%gp_at+%zu];\n"
                           "setp.ne.u64 %%gp_ok, %%gp_callee, 0;\n"
                           "mov.u64 %%gp_at, gpuplug_bad_pointer_%u;\n"
                           "selp.b64 %%gp_callee, %%gp_callee, %%gp_at, %%gp_ok;\n"
                           "selp.b64 %%gp_extra, %%gp_extra, %%gp_pointer, %%gp_ok;\n",
                           offsetof(gpuplug_state, count), offsetof(gpuplug_state, table),
                           GP_SLOT_TAG, sizeof(gpuplug_entry), offsetof(gpuplug_entry, target),
                           sizeof(gpuplug_entry), offsetof(gpuplug_entry, call), stand_in);
}

// "(list, extra)"
static void write_list(GString *out, gp_ptx_range list, const char *extra) {
    g_string_append_c(out, '(');
    gp_ptx_copy(out, list);
    g_string_append_printf(out, "%s%s)", *extra && !is_empty(list) ? ", " : "", extra);
}

// A slot's function takes its parameters as one more argument, and so does the stand-in.
static void write_call(GString *out, const gp_indirect_call *call, gboolean extended,
                       const char *before, const char *after) {
    g_string_append_printf(out, "{\n%s", before);
    if (extended)
        g_string_append(out, ".param .b64 gpuplug_extra;\n"
                             "st.param.b64 [gpuplug_extra], %gp_extra;\n");
    g_string_append(out, "$gp_prototype: .callprototype ");
    write_list(out, call->result_type, "");
    g_string_append(out, " _ ");
    write_list(out, call->argument_types, extended ? ".param .b64 _" : "");
    g_string_append(out, ";\ncall ");
    if (!is_empty(call->result)) {
        write_list(out, call->result, "");
        g_string_append(out, ", ");
    }
    g_string_append(out, "%gp_callee, ");
    write_list(out, call->arguments, extended ? "gpuplug_extra" : "");
    g_string_append_printf(out, ", $gp_prototype;\n%s}\n", after);
}

gboolean gp_write_checked_call(gp_checked_calls *calls, GString *out, const gp_indirect_call *call,
                               const char *before, const char *after, GError **error) {
    const guint stand_in = stand_in_for(calls, call);
    if (!stand_in)
        return gp_ptx_refuse(call->prototype->tokens, error);
    const guint site = calls->count++;
    g_string_append_printf(
        out,
        "{\n.reg .b64 %%gp_pointer, %%gp_callee, %%gp_extra, %%gp_table, %%gp_at;\n"
        ".reg .b32 %%gp_low, %%gp_tag, %%gp_count, %%gp_index;\n"
        ".reg .pred %%gp_ok;\n"
        "mov.b64 %%gp_pointer, %.*s;\n",
        (int)call->pointer->length, call->pointer->start);
    write_function_look_up(out, site);
    write_address_check(out, site);
    write_slot_look_up(out, stand_in);
    write_call(out, call, TRUE, before, after);
    // The other two calls are alike. If they were one, with two branches to it, ptxas would clear a
    // convergence barrier before it, and a virtual call would take 6% longer on sm_90. The order
    // matters as much: the call that comes last needs no barrier of its own.
    g_string_append_printf(out, "bra $gp_done%u;\n$gp_address%u:\n", site, site);
    write_call(out, call, FALSE, before, after);
    g_string_append_printf(out, "bra $gp_done%u;\n$gp_number%u:\n", site, site);
    write_call(out, call, FALSE, before, after);
    g_string_append_printf(out, "$gp_done%u:\n}\n", site);
    return TRUE;
}
