// Which of the ptxas options stored in a fatbin are passed on.
#include "../core/expect.h"

#include "base/containers.h"
#include "base/error.h"
#include "toolchain/object/ptxas_options.h"

static char *passed_on(const char *command_line) {
    g_autoptr(GPtrArray) options = gp_read_ptxas_options(command_line, NULL);
    return options ? g_strjoinv(" ", (char **)gp_strings_vector(options)) : NULL;
}

static void expect_refusal(const char *command_line, const char *words) {
    g_autoptr(GError) error = NULL;
    assert_null(gp_read_ptxas_options(command_line, &error));
    assert_int_equal(gp_error_status(error), PLUGIN_ERROR_NOT_FOUND);
    ASSERT_CONTAINS(error->message, words);
}

UNIT_TEST(every_spelling_gives_one_form) {
    ASSERT_GIVES(passed_on("-O1 -O 2 -O=3 --opt-level 0 -c"),
                 "--opt-level=1 --opt-level=2 --opt-level=3 --opt-level=0");
    ASSERT_GIVES(passed_on("--maxntid=32,2 --compile-only  --fmad false -g "),
                 "--maxntid=32,2 --fmad=false --device-debug");
}

UNIT_TEST(what_leaves_the_code_alone_is_dropped) {
    ASSERT_GIVES(passed_on("-v -m64 -Werror --compile-only -split-compile 0 -warn-spills"), "");
}

UNIT_TEST(no_option_can_name_a_file) {
    expect_refusal("-c -o out.cubin", "'-o'");
    expect_refusal("-c --options-file=more", "'--options-file=more'");
    expect_refusal("-c other.ptx", "'other.ptx'");
    expect_refusal("-c -g other", "'other'");
    expect_refusal("-c -dlcm=../cg", "'-dlcm=../cg'");
    expect_refusal("-c -maxrregcount -optf=more", "'-maxrregcount'");
}

UNIT_TEST(the_unknown_and_the_malformed_are_named) {
    expect_refusal("-c --entry=scale", "'--entry=scale'");
    expect_refusal("-c -g=1", "'-g=1'");
    expect_refusal("-c --fmad=", "'--fmad='");
    expect_refusal("-c --fmad", "'--fmad'");
    expect_refusal("-c -\033\377", "'-\\033\\377'");
}

UNIT_TEST(code_must_be_relocatable) {
    expect_refusal("", "not relocatable");
    expect_refusal("-O3 -dlcm c", "not relocatable");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_gives_one_form),
        cmocka_unit_test(what_leaves_the_code_alone_is_dropped),
        cmocka_unit_test(no_option_can_name_a_file),
        cmocka_unit_test(the_unknown_and_the_malformed_are_named),
        cmocka_unit_test(code_must_be_relocatable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
