// The text that goes to and comes from the compile for types.
#include "expect.h"

#include "base/containers.h"
#include "toolchain/types/debug_ptx.h"
#include "toolchain/types/locals.h"
#include "toolchain/types/probes.h"
#include "toolchain/types/spellings.h"

UNIT_TEST(a_signature_names_its_complete_classes) {
    g_autoptr(GPtrArray) types =
        gp_signature_types("A{4,4}(const n::B<int, C (*)(int, int)>{8,4}&, Opaque*, int, "
                           "void(<unnamed>::D{1,1}*)*)");
    g_autofree char *joined = g_strjoinv("|", (char **)gp_strings_vector(types));
    assert_string_equal(joined, "A|n::B<int, C (*)(int, int)>|D");
}

UNIT_TEST(a_static_gets_its_probe_on_its_own_line) {
    const char *const *names = PLUGIN_STRINGS("a", "b");
    ASSERT_GIVES(gp_probe_locals("f() { static S a = {b}, b[2];\n}", names),
                 "f() { static S a = {b}, b[2]; GPUPLUG_PROBE_LOCAL(a) GPUPLUG_PROBE_LOCAL(b)\n}");
    const char *other = "static int a; struct S { static int f(int a) { return b; } int a; };";
    ASSERT_GIVES(gp_probe_locals(other, names), other);
}

UNIT_TEST(an_error_refuses_only_its_probe) {
    g_autoptr(gp_probes) probes = gp_probes_new();
    const gp_probe *abstract = gp_probes_ask(probes, "CONCRETE S");
    const gp_probe *good = gp_probes_ask(probes, "TYPE S");
    const gp_probe *final = gp_probes_ask(probes, "VTABLE F");
    assert_ptr_equal(gp_probes_ask(probes, "TYPE %s", "S"), good);
    assert_false(gp_probes_refuse(probes, "a.cu(2): error: bad\n\n<probes>(9): error: bad\n"));
    assert_true(gp_probes_refuse(probes, "<probes>(1): error: abstract:\n"
                                         "  function \"S::f(int)\" is a pure virtual function\n\n"
                                         "<probes>(2): warning: unused\n\n"
                                         "x.cuh(7): error: final\n  at line 3 of <probes>\n"));
    assert_null(good->refusal);
    assert_non_null(final->refusal);
    g_autoptr(GPtrArray) pure = gp_strings_new();
    gp_probe_pure_virtuals(abstract, pure);
    assert_int_equal(pure->len, 1);
    assert_string_equal(pure->pdata[0], "S::f(int)");

    gp_probes_ask(probes, "TYPE f()::{lambda()#1}");
    g_autoptr(GString) unit = g_string_new(NULL);
    gp_probes_write(probes, unit);
    assert_true(g_str_has_suffix(unit->str, "\"\n\nGPUPLUG_PROBE_TYPE(2, S)\n\n\n"));
}

UNIT_TEST(functions_lose_their_code_and_labels) {
    ASSERT_GIVES(gp_ptx_without_code(".global .u64 v[1] = {f};\n.func f()\n{\n$L: ret;\n}\n"
                                     ".section .debug_info\n{\n.b32 7\n.b64 $L+4\n}\n"),
                 ".global .u64 v[1] = {f};\n.func f()\n{trap;}\n"
                 ".section .debug_info\n{\n.b32 7\n.b64 0\n}\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_signature_names_its_complete_classes),
        cmocka_unit_test(a_static_gets_its_probe_on_its_own_line),
        cmocka_unit_test(an_error_refuses_only_its_probe),
        cmocka_unit_test(functions_lose_their_code_and_labels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
