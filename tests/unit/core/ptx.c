// Isolating PTX: what is renamed, what is dropped, and what counts as the same code.
#include "expect.h"

#include "toolchain/ptx/isolate.h"

#define RECORD(target) ".weak .global .u64 gpuplug_record = " target ";\n"

static char *isolate(const char *ptx, gboolean shared) {
    gp_digest shape;
    return gp_ptx_isolate(ptx, &(gp_isolation){"$1", shared, NULL, NULL, NULL}, &shape);
}

UNIT_TEST(a_function_may_be_named_like_an_opcode) {
    ASSERT_GIVES(
        isolate(".func add() { add.s32 %r1, %r1, 1; L: add.s32 %r1, %r1, 2;\n"
                ".loc 1 2 3\n@!%p1 add.s32 %r1, %r1, 3; { call add; } bra L; }\n" RECORD("add"),
                FALSE),
        ".func add$1() { add.s32 %r1, %r1, 1; L: add.s32 %r1, %r1, 2;\n"
        ".loc 1 2 3\n@!%p1 add.s32 %r1, %r1, 3; { call add$1; } bra L; }\n"
        ".weak .global .u64 gpuplug_record$1 = add$1;\n");
}

// Each `t0` that is written as `T0` is the global.
static void assert_globals_are(const char *function) {
    g_autoptr(GString) ptx = g_string_new(".global .u32 T0;\n");
    g_string_append_printf(ptx, ".visible .func f%s\n", function);
    g_autoptr(GString) expected = g_string_new(ptx->str);
    g_string_replace(ptx, "T0", "t0", 0);
    g_string_replace(expected, "T0", "t0$1", 0);
    ASSERT_GIVES(isolate(ptx->str, TRUE), expected->str);
}

UNIT_TEST(a_local_name_hides_a_symbol_only_in_its_scope) {
    assert_globals_are("() { ld.u32 a, [T0]; { .reg .f32 t<2>; mov.f32 t0, t1; } st [T0], a; }");
    assert_globals_are("() { { ld.u32 a, [T0]; .reg .pred p, t0; { @!t0 ret; } } st [T0], a; }");
    assert_globals_are("() { { .local .b8 t0[4]; st [t0+1], a; } { .reg .b32 t<0>; mov a, T0; } }");
    assert_globals_are("() { { bra t0; t0: ret; } mov.u64 a, T0; }");
    assert_globals_are("(.param .b32 t0) { ld.param.b32 a, [t0]; }");
    assert_globals_are("(.param .b32 t0);");
    assert_globals_are("() { .reg .b32 t0<2>, t00; mov a, T0; }");
}

UNIT_TEST(an_alias_keeps_its_linkage_and_its_target) {
    const char *ptx = ".func real() { ret; }\n.visible .func other();\n.alias other, real;\n";
    ASSERT_GIVES(isolate(ptx, TRUE),
                 ".func real$1() { ret; }\n.visible .func other();\n.alias other, real$1;\n");
    ASSERT_GIVES(isolate(ptx, FALSE), "");
    g_autofree char *used = g_strconcat(ptx, RECORD("other"), NULL);
    ASSERT_GIVES(isolate(used, FALSE),
                 ".func real$1() { ret; }\n.visible .func other$1();\n.alias other$1, real$1;\n"
                 ".weak .global .u64 gpuplug_record$1 = other$1;\n");
}

UNIT_TEST(initialisers_follow_their_targets) {
    ASSERT_GIVES(isolate(".global .u32 generic;\n"
                         ".global .u64 p[2] = {generic(generic)+4, generic};",
                         FALSE),
                 ".global .u32 generic$1;\n"
                 ".global .u64 p$1[2] = {generic(generic$1)+4, generic$1};\n");
}

UNIT_TEST(only_what_is_reached_stays) {
    ASSERT_GIVES(isolate(".version 9.0\n.extern .func used();\n.extern .func unused();\n"
                         ".global .b8 $str[1] = {0};\n.func later();\n"
                         ".visible .func dead() { call unused; mov.u64 %rd1, $str; }\n"
                         ".func later() { call used; /* dead */ }\n" RECORD("later"),
                         FALSE),
                 ".version 9.0\n.extern .func used();\n.func later$1();\n"
                 ".func later$1() { call used; /* dead */ }\n"
                 ".weak .global .u64 gpuplug_record$1 = later$1;\n");
}

UNIT_TEST(shared_code_keeps_its_public_names) {
    ASSERT_GIVES(isolate(".visible .global .u32 v;\n.global .u32 own;\n.func dead() { ret; }\n"
                         ".func helper() { ret; }\n.visible .entry k() { call helper; }",
                         TRUE),
                 ".visible .global .u32 v;\n.global .u32 own$1;\n"
                 ".func helper$1() { ret; }\n.visible .entry k() { call helper$1; }\n");
}

UNIT_TEST(a_quotation_mark_in_a_file_name_is_mended) {
    ASSERT_GIVES(isolate(".file 1 \"a\"b.cu\"\n", FALSE), ".file 1 \"a'b.cu\"\n");
}

#define DATA ".global .u32 a = 1;\n.global .u32 b = 2;\n"
#define CODE                                                                                       \
    ".func f() { .reg .b32 %r<3>; L1: ld.u32 %r1, [a]; sub.s32 %r2, %r1, %r2; call ext; bra L1; "  \
    "}\n"

// Whether the shape stays the same after each of the replacements.
static gboolean keeps_shape(const plugin_pair *edits) {
    g_autoptr(GString) ptx = g_string_new(".extern .func ext();\n" DATA CODE RECORD("f"));
    gp_digest before;
    gp_digest after;
    g_free(gp_ptx_isolate(ptx->str, &(gp_isolation){"$1", FALSE, NULL, NULL, NULL}, &before));
    for (; edits->name; edits++)
        assert_true(g_string_replace(ptx, edits->name, edits->value, 0));
    g_free(gp_ptx_isolate(ptx->str, &(gp_isolation){"$2", FALSE, NULL, NULL, NULL}, &after));
    return g_str_equal(before.text, after.text);
}

UNIT_TEST(shape_ignores_names_order_and_numbering) {
    assert_true(keeps_shape(PLUGIN_PAIRS({" f(", " g("}, {"= f;", "= g;"})));
    assert_true(keeps_shape(PLUGIN_PAIRS({DATA CODE, CODE DATA})));
    assert_true(keeps_shape(PLUGIN_PAIRS({"%r1", "%r7"}, {"<3>", "<8>"}, {"L1", "L9"})));
    assert_true(keeps_shape(PLUGIN_PAIRS({"sub.", "\n.loc 1 9 9\n// comment\nsub."})));
    assert_true(keeps_shape(PLUGIN_PAIRS({DATA, DATA ".func dead() { ret; }\n"})));
}

UNIT_TEST(shape_follows_code_and_data) {
    assert_false(keeps_shape(PLUGIN_PAIRS({"sub.", "add."})));
    assert_false(keeps_shape(PLUGIN_PAIRS({"%r1, %r2;", "%r2, %r1;"})));
    assert_false(keeps_shape(PLUGIN_PAIRS({"a = 1", "a = 3"})));
    assert_false(keeps_shape(PLUGIN_PAIRS({"[a]", "[b]"})));
    assert_false(keeps_shape(PLUGIN_PAIRS({" ext", " other"})));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_function_may_be_named_like_an_opcode),
        cmocka_unit_test(a_local_name_hides_a_symbol_only_in_its_scope),
        cmocka_unit_test(an_alias_keeps_its_linkage_and_its_target),
        cmocka_unit_test(initialisers_follow_their_targets),
        cmocka_unit_test(only_what_is_reached_stays),
        cmocka_unit_test(shared_code_keeps_its_public_names),
        cmocka_unit_test(a_quotation_mark_in_a_file_name_is_mended),
        cmocka_unit_test(shape_ignores_names_order_and_numbering),
        cmocka_unit_test(shape_follows_code_and_data),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
