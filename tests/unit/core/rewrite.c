// Rewriting PTX for stable addresses: what leaves the module, what is looked up, what is refused.
#include "expect.h"

#include "base/error.h"
#include "toolchain/ptx/rewrite.h"

#include <string.h>

#define HEADER ".version 9.0\n.target sm_90\n.address_size 64\n"
#define F ".visible .func f() { ret; }\n"
#define STAND_IN "_ZN7gpuplug6detail8resolvedIFvvEE7missingEPKv"
#define CALL_WITH(stores, loads)                                                                   \
    "{ .param .b32 a; st.param.b32 [a], %r1; " stores " .param .b32 r;\n"                          \
    "p: .callprototype (.param .b32 _) _ (.param .b32 _); call (r), %rd1, (a), p; " loads          \
    " ld.param.b32 %r2, [r]; }"
#define CALL CALL_WITH("", "")

typedef struct rewritten {
    char *text, *description;
} rewritten;

static void clear_rewritten(rewritten *old) {
    g_free(old->text);
    g_free(old->description);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(rewritten, clear_rewritten)

static rewritten rewrite_as(gp_rewrite how, const char *ptx) {
    g_autofree char *whole = g_strconcat(HEADER, ptx, NULL);
    g_autoptr(GVariant) description = NULL;
    g_autoptr(GError) error = NULL;
    char *text =
        gp_ptx_rewrite(whole, &(gp_rewrite_options){"$1", how, NULL, FALSE}, &description, &error);
    g_assert_no_error(error);
    g_assert(text);
    return (rewritten){text, g_variant_print(description, FALSE)};
}

static rewritten rewrite(const char *ptx) {
    return rewrite_as(GP_REWRITE_CONSTANT_WORDS, ptx);
}

static void assert_has(const char *text, const char *part, gboolean wanted) {
    if ((strstr(text, part) != NULL) != wanted)
        fail_msg("'%s' should %sbe in:\n%s", part, wanted ? "" : "not ", text);
}

UNIT_TEST(a_variable_leaves_the_module_and_is_reached_through_a_word) {
    const char *ptx = ".global .u32 unused;\n.visible .global .align 16 .b8 v[32] = {1, 2};\n"
                      ".func g() { @%p1 ld.global.u32 %r1, [v+8]; mov.u64 %rd1, v+4; }";
    g_auto(rewritten) r = rewrite(ptx);
    assert_string_equal(r.description, "('$1', [('unused', 7, 4, 4, [], []), "
                                       "('v', 3, 32, 16, [0x01, 0x02], [])], ['v'], [])");
    assert_has(r.text, ".global .", FALSE);
    assert_has(r.text, HEADER ".visible .const .align 8 .u64 gpuplug_words$1[1];", TRUE);
    assert_has(r.text, "[gpuplug_words$1+0]; @%p1 ld.global.u32 %r1, [%gp_word0+8]; }", TRUE);
    assert_has(r.text, "%gp_word0, 4; mov.u64 %rd1, %gp_word0; }", TRUE);
    g_auto(rewritten) spare = rewrite_as(GP_REWRITE_GLOBAL_WORDS, ptx);
    assert_has(spare.text, "const", FALSE);
}

UNIT_TEST(initialisers_are_read_exactly) {
    g_auto(rewritten) r = rewrite(".global .f32 a = 0f3F800000;\n.global .s16 b[2] = {-2, 0x102};\n"
                                  ".global .attribute(.managed) .u8 c = 255U;");
    assert_has(r.description, "[0x00, 0x00, 0x80, 0x3f]", TRUE);
    assert_has(r.description, "[0xfe, 0xff, 0x02, 0x01]", TRUE);
    assert_has(r.description, "('c', 23, 1, 1, [0xff], [])", TRUE);
}

UNIT_TEST(pointers_in_initialisers_are_left_to_the_runtime) {
    g_autoptr(GString) ptx = g_string_new(F ".const .u32 c;\n.extern .global .b8 e[];\n"
                                            ".const .u64 p[3] = {f, generic(c), generic(e)+4};\n"
                                            ".global .u8 packed[9] = {7");
    for (int i = 0; i < 8; i++)
        g_string_append_printf(ptx, ", 0xFF%.*s(generic(e)+2)", 2 * i, "00000000000000");
    g_auto(rewritten) r = rewrite(g_string_append(ptx, "};")->str);
    assert_has(r.description, "[(0, 'f', 0), (8, 'c', 0), (16, 'e', 4)]", TRUE);
    assert_has(r.description, "[(1, 'e', 2)]", TRUE);
    assert_has(r.text, ".b8 p[24] = {0, 0,", TRUE);
    assert_has(r.text, "gpuplug_addresses$1[2] = {f, generic(c)};", TRUE);
}

UNIT_TEST(only_a_device_functions_address_becomes_a_number) {
    g_auto(rewritten) r =
        rewrite(F ".entry k() { call f; mov.u64 %rd1, k; }\n.func g() { ret; }\n"
                  ".func h() { mov.u64 %rd1, g; }\n.global .u64 gpuplug_record = f;");
    assert_string_equal(r.description, "('$1', [], ['g'], ['g'])");
    assert_has(r.text, "mov.u64 %rd1, k;", TRUE);
    assert_has(r.text, "gpuplug_record = f;", TRUE);
}

UNIT_TEST(a_record_and_debug_information_can_still_name_a_variable) {
    g_auto(rewritten) r = rewrite(".visible .global .u32 v;\n"
                                  ".global .u64 gpuplug_record = generic(v);\n"
                                  ".section .debug_info { .b64 v }");
    assert_has(r.text, HEADER ".global .b8 v[1];", TRUE);
    assert_has(r.text, "{ .b64 0 }", TRUE);
}

static gboolean is_checked(const char *before_call) {
    g_autofree char *ptx =
        g_strconcat(".func " STAND_IN "();\n.func g() {", before_call, CALL "}", NULL);
    g_auto(rewritten) r = rewrite(ptx);
    return strstr(r.text, "gpuplug_bad_pointer") != NULL;
}

UNIT_TEST(a_call_is_checked_unless_it_is_surely_of_a_slot) {
    assert_true(is_checked("ld.u64 %rd1, [%rd2];"));
    assert_true(is_checked("selp.b64 %rd1, %rd2, %rd3, %p1;"));
    assert_true(is_checked("mov.b64 %rd1, %rd2; mov.b64 %rd2, %rd1;"));
#define CHOICE "mov.u64 %rd3, " STAND_IN "; selp.b64 %rd4, %rd3, %rd2, %p1;"
    assert_false(is_checked(CHOICE "mov.b64 %rd1, %rd4;"));
    assert_true(is_checked(CHOICE "mov.b64 %rd1, %rd4; ld.v2.u64 {%rd5, %rd1}, [%rd2];"));
    assert_true(is_checked(CHOICE "selp.b64 %rd1, %rd4, %rd5, %p2;"));
}

UNIT_TEST(other_instructions_may_stand_among_a_calls_parameters) {
    g_auto(rewritten) r =
        rewrite(".func g() {" CALL_WITH("ld.u64 %rd1, [%rd2];", "mov.b32 %r3, 1;") "}");
    assert_true(strstr(r.text, "ld.u64 %rd1") < strstr(r.text, "%gp_pointer, %rd1;"));
    assert_true(strstr(r.text, "mov.b32 %r3") > g_strrstr(r.text, "ld.param.b32 %r2"));
}

UNIT_TEST(what_is_not_understood_is_refused) {
    const char *const *ptx = PLUGIN_STRINGS(
        ".global .texref t;", ".global .u32 a, b;", ".global .u32 a[2][2];", ".global .v4 .f32 v;",
        ".global .f32 v = 1.5;", ".global .u32 v = 1 + 2;", ".global .u8 v[1] = {1, 2};",
        ".global .align 3 .u8 v;", ".global .attribute(.unified(1, 2)) .u32 v;",
        ".const .u32 c;\n.global .u64 p = c;", F ".global .u32 p = f;",
        F ".global .u8 p[8] = {0xFF(f), 1};", F ".global .u8 p[8] = {0xFF00(f)};", ".tex .u32 t;",
        ".global .u32 v[4];\n.func g() { ld.global.u32 %r1, v[1]; }",
        ".func g() { .global .u32 v; }", F ".func g() { t: .calltargets f; call %rd1, t; }",
        ".func g() { { p: .callprototype _ (); @%p1 call %rd1, p; } }",
        ".func g() { { p: .callprototype (.reg .b32 _) _ (); call (%r1), %rd1, p; } }",
        ".func g() {" CALL_WITH("mov.b32 %r1, 1;", "") "}",
        ".func g() {" CALL_WITH("", "mov.b32 %r3, %r2;") "}",
        ".func g() {" CALL_WITH("@%p1 bra out;", "") "}");
    for (; *ptx; ptx++) {
        g_autoptr(GVariant) description = NULL;
        g_autoptr(GError) error = NULL;
        g_autofree char *text =
            gp_ptx_rewrite(*ptx, &(gp_rewrite_options){"", GP_REWRITE_CONSTANT_WORDS, NULL, FALSE},
                           &description, &error);
        if (text)
            fail_msg("this was accepted: %s", *ptx);
        assert_int_equal(gp_error_status(error), PLUGIN_ERROR_UNSUPPORTED);
        assert_null(description);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_variable_leaves_the_module_and_is_reached_through_a_word),
        cmocka_unit_test(initialisers_are_read_exactly),
        cmocka_unit_test(pointers_in_initialisers_are_left_to_the_runtime),
        cmocka_unit_test(only_a_device_functions_address_becomes_a_number),
        cmocka_unit_test(a_record_and_debug_information_can_still_name_a_variable),
        cmocka_unit_test(a_call_is_checked_unless_it_is_surely_of_a_slot),
        cmocka_unit_test(other_instructions_may_stand_among_a_calls_parameters),
        cmocka_unit_test(what_is_not_understood_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
