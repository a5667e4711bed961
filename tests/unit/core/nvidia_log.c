// Each pattern against messages in the wording of CUDA 13.
#include "expect.h"

#include "base/containers.h"
#include "toolchain/nvidia_log.h"

#include <string.h>

#define UNDEFINED                                                                                  \
    "/a.cu(1): error: identifier \"y\" is undefined\n"                                             \
    "  __device__ float f(float x) { int u; return y; }\n"                                         \
    "                                              ^\n\n"
#define UNUSED                                                                                     \
    "/a.cu(2): warning #177-D: variable \"a\" was declared but never referenced\n"                 \
    "  __device__ void g() { int a = 1 }\n"                                                        \
    "                            ^\n\n"                                                            \
    "Remark: The warnings can be suppressed with \"-diag-suppress <warning-number>\"\n\n"
#define UNCLOSED                                                                                   \
    "At end of source: error: expected a \"}\"\n"                                                  \
    "/a.cu(1): note #3196-D: to match this \"{\"\n"                                                \
    "  __device__ void h() {\n"                                                                    \
    "                      ^\n\n"
#define ABSTRACT                                                                                   \
    "/a.cu(2): error: object of abstract class type \"V<float>\" is not allowed:\n"                \
    "            function \"V<T>::f [with T=float]\" is a pure virtual function\n"                 \
    "  template <class T> __device__ void m() { T t; }\n"                                          \
    "                                             ^\n"                                             \
    "          detected during instantiation of \"void m<T>() [with T=V<float>]\" at line 3 of "   \
    "<probes>\n\n"

static const gp_nvrtc_message *at(const GArray *messages, guint index) {
    assert_true(index < messages->len);
    return &g_array_index(messages, gp_nvrtc_message, index);
}

UNIT_TEST(a_log_comes_apart_into_messages) {
    g_autoptr(GArray) messages = gp_nvrtc_messages(
        UNDEFINED UNUSED UNCLOSED "2 errors detected in the compilation of \"/a.cu\".\n", "/b.cu");
    assert_int_equal(messages->len, 3);
    assert_string_equal(at(messages, 0)->file, "/a.cu");
    assert_false(at(messages, 0)->warning);
    ASSERT_GIVES(gp_nvrtc_undefined_identifier(at(messages, 0)->text), "y");
    g_autofree char *indent = NULL;
    ASSERT_GIVES(gp_nvrtc_quoted_line(at(messages, 0)->details, &indent),
                 "__device__ float f(float x) { int u; return y; }");
    assert_int_equal(strlen(indent), 44);
    assert_true(at(messages, 1)->warning);
    assert_int_equal(at(messages, 1)->line, 2);
    assert_null(gp_nvrtc_undefined_identifier(at(messages, 1)->text));
    assert_null(at(messages, 2)->file);
    assert_true(gp_nvrtc_is_about(at(messages, 2)->text, GP_NVRTC_MISSING_BRACE));
    ASSERT_CONTAINS(at(messages, 2)->details, "to match this");
}

UNIT_TEST(the_known_file_may_look_like_a_message) {
    const char *file = "/x(9): error: \xff.cu";
    g_autofree char *log =
        g_strconcat(file, "(1): error: expected a \";\"\n\n",
                    "1 error detected in the compilation of \"", file, "\".\n", NULL);
    g_autoptr(GArray) messages = gp_nvrtc_messages(log, file);
    assert_int_equal(messages->len, 1);
    assert_string_equal(at(messages, 0)->file, file);
    assert_int_equal(at(messages, 0)->line, 1);
}

UNIT_TEST(the_users_own_words_are_not_read) {
    g_autoptr(GArray) messages = gp_nvrtc_messages(
        "/a.cu(1): error: static assertion failed with \"a\n/b.cu(7): error: expected\"\n"
        "  static_assert(false, \"a\\n/b.cu(7): error: expected\");\n  ^\n\n"
        "/a.cu(2): catastrophic error: #error directive: x::pick\n  #error x::pick\n   ^\n\n",
        "/a.cu");
    assert_int_equal(messages->len, 2);
    assert_string_equal(at(messages, 0)->text,
                        "static assertion failed with \"a\n  /b.cu(7): error: expected\"");
    assert_false(gp_nvrtc_is_about(at(messages, 0)->text, GP_NVRTC_EXPECTATION));
    assert_false(gp_nvrtc_is_about(at(messages, 1)->text, GP_NVRTC_EXPORT_MISMATCH));
}

UNIT_TEST(an_error_in_a_template_leads_to_its_use) {
    g_auto(GStrv) messages = gp_nvrtc_split(UNDEFINED ABSTRACT);
    assert_int_equal(gp_nvrtc_error_line_in(messages[0], "/a.cu"), 1);
    assert_int_equal(gp_nvrtc_error_line_in(messages[0], "<probes>"), 0);
    assert_int_equal(gp_nvrtc_error_line_in(messages[1], "<probes>"), 3);
    assert_int_equal(gp_nvrtc_error_line_in(UNUSED, "/a.cu"), 0);
    g_autoptr(GPtrArray) steps = gp_nvrtc_instantiations(messages[1]);
    assert_int_equal(steps->len, 1);
    const gp_location *step = steps->pdata[0];
    assert_string_equal(step->file, "<probes>");
    assert_int_equal(step->line, 3);
    g_autoptr(GPtrArray) names = gp_strings_new();
    gp_nvrtc_pure_virtuals(messages[1], names);
    assert_int_equal(names->len, 1);
    assert_string_equal(names->pdata[0], "V<float>::f");
}

UNIT_TEST(errors_are_found_among_warnings) {
    assert_true(gp_nvrtc_has_error_at(UNUSED UNDEFINED, "/a.cu", 1));
    assert_false(gp_nvrtc_has_error_at(UNUSED UNDEFINED, "/a.cu", 2));
    ASSERT_GIVES(gp_nvrtc_first_error(UNUSED UNDEFINED), "error: identifier \"y\" is undefined");
}

UNIT_TEST(a_mismatched_export_gives_both_types) {
    const char *text = "no instance of overloaded function \"gpuplug::detail::exporter<R (A...)>::"
                       "pick [with R=float, A=<float, int>]\" matches the argument list";
    assert_true(gp_nvrtc_is_about(text, GP_NVRTC_EXPORT_MISMATCH));
    assert_true(gp_nvrtc_is_about(text, GP_NVRTC_DEVICE_EXPORTER));
    assert_true(gp_nvrtc_is_about(text, GP_NVRTC_OUR_DETAIL));
    g_autofree char *arguments = NULL;
    ASSERT_GIVES(gp_nvrtc_wanted_type(text, &arguments), "float");
    assert_string_equal(arguments, "float, int");
    g_autofree char *found =
        gp_nvrtc_argument_types("\n            argument types are: (__nv_bool (int))");
    ASSERT_GIVES(gp_nvrtc_plain_types(found), "bool (int)");
    assert_null(gp_nvrtc_argument_types("\n            argument types are: (<unknown-type>)"));
}

UNIT_TEST(topics_are_told_apart) {
    assert_true(gp_nvrtc_is_about("expression must have a constant value", GP_NVRTC_NOT_CONSTANT));
    assert_false(gp_nvrtc_is_about(UNDEFINED, GP_NVRTC_NOT_CONSTANT));
    assert_true(gp_nvrtc_is_about("expected a \";\"", GP_NVRTC_SYNTAX));
    assert_false(gp_nvrtc_is_about("expected a \";\"", GP_NVRTC_MISSING_BRACE));
    const char *other = "explicit type is missing; a type name was expected";
    assert_true(gp_nvrtc_is_about(other, GP_NVRTC_EXPECTATION));
    assert_false(gp_nvrtc_is_about(other, GP_NVRTC_SYNTAX));
    assert_true(gp_nvrtc_is_about("incomplete type \"W<<error-type>>\" is not allowed",
                                  GP_NVRTC_ERROR_TYPE));
}

UNIT_TEST(spills_are_those_of_the_named_function) {
    const char *report =
        "ptxas info    : 0 bytes gmem\n"
        "ptxas info    : Function properties for big\n"
        "    288 bytes stack frame, 276 bytes spill stores, 276 bytes spill loads\n";
    assert_int_equal(gp_ptxas_spills(report, "big"), 276);
    assert_int_equal(gp_ptxas_spills(report, "bi"), 0);
}

UNIT_TEST(the_linkers_refusals_are_told_apart) {
    const char *constants =
        "error   : File uses too much global constant data (0x13880 bytes, 0x10000 max)\n";
    const char *shared =
        "error   : Entry function 'k' uses too much shared data (0x13880 bytes, 0xc000 max)\n";
    const char *library = "ERROR 3: bad input: /usr/local/cuda/lib64/libcudadevrt.a\n";
    const char *registers = "error   : entry function 'k' with max regcount of 32 calls function "
                            "'big' with regcount of 156\nERROR 9: finish\n";
    assert_int_equal(gp_nvjitlink_refusal(constants), GP_REFUSAL_CONSTANT_MEMORY);
    assert_int_equal(gp_nvjitlink_refusal(shared), GP_REFUSAL_SHARED_MEMORY);
    assert_int_equal(gp_nvjitlink_refusal(library), GP_REFUSAL_NO_DEVICE_RUNTIME);
    assert_int_equal(gp_nvjitlink_refusal(registers), GP_REFUSAL_OTHER);
    unsigned cap = 0;
    ASSERT_GIVES(gp_over_register_cap(registers, &cap), "big");
    assert_int_equal(cap, 32);
    assert_null(gp_over_register_cap(shared, &cap));
    assert_false(gp_nvjitlink_is_noise(constants));
    assert_true(gp_nvjitlink_is_noise("ERROR NVJITLINK_ERROR_INTERNAL: finish"));
    assert_true(gp_nvjitlink_is_noise(
        "warning : Stack size for entry function 'k' cannot be statically determined"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_log_comes_apart_into_messages),
        cmocka_unit_test(the_known_file_may_look_like_a_message),
        cmocka_unit_test(the_users_own_words_are_not_read),
        cmocka_unit_test(an_error_in_a_template_leads_to_its_use),
        cmocka_unit_test(errors_are_found_among_warnings),
        cmocka_unit_test(a_mismatched_export_gives_both_types),
        cmocka_unit_test(topics_are_told_apart),
        cmocka_unit_test(spills_are_those_of_the_named_function),
        cmocka_unit_test(the_linkers_refusals_are_told_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
