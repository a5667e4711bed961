// An error's diagnostics stay as they were made, whatever their texts look like.
#include "expect.h"

#include "base/error.h"
#include "process/wire.h"

#define ODD_PATH "/a: error: b:12: note: c.cu:7"
#define ODD_TEXT "no y\nz.cu:1:2: warning: odd"

static void expect_exported(const GError *failure, const char *message,
                            const plugin_diagnostic *expected) {
    g_autoptr(plugin_error) error = gp_error_export(failure);
    assert_string_equal(plugin_error_message(error), message);
    size_t count = 0;
    for (; expected->message; expected++) {
        const plugin_diagnostic *found = plugin_error_diagnostic(error, count++);
        assert_non_null(found);
        assert_string_equal(found->message, expected->message);
        assert_int_equal(found->severity, expected->severity);
        assert_int_equal(g_strcmp0(found->file, expected->file), 0);
        assert_int_equal(found->line, expected->line);
        assert_int_equal(found->column, expected->column);
    }
    assert_null(plugin_error_diagnostic(error, count));
}

#define EXPECT(failure, message, ...)                                                              \
    expect_exported(failure, message, (const plugin_diagnostic[]){__VA_ARGS__, {0}})

static GError *odd_error(void) {
    GError *error = NULL;
    gp_fail_at(&error, PLUGIN_ERROR_LIMIT, &(gp_location){ODD_PATH, 3, 5}, ODD_TEXT);
    gp_error_note(&error, GP_IN_FILE("m:4"), "here");
    gp_error_note(&error, NULL, "see");
    return error;
}

static void expect_odd_error(const GError *error) {
    assert_int_equal(gp_error_status(error), PLUGIN_ERROR_LIMIT);
    EXPECT(error, ODD_PATH ":3:5: error: " ODD_TEXT "\nm:4: note: here\nnote: see",
           {PLUGIN_SEVERITY_ERROR, ODD_PATH, 3, 5, ODD_TEXT},
           {PLUGIN_SEVERITY_NOTE, "m:4", 0, 0, "here"}, {PLUGIN_SEVERITY_NOTE, NULL, 0, 0, "see"});
}

UNIT_TEST(text_that_looks_like_a_diagnostic_is_only_text) {
    g_autoptr(GError) error = NULL;
    gp_fail(&error, PLUGIN_ERROR_ARGUMENT, "a.cu:1: error: x\nnote: \xff");
    assert_false(gp_error_is_located(error));
    EXPECT(error, "a.cu:1: error: x\nnote: \uFFFD",
           {PLUGIN_SEVERITY_ERROR, NULL, 0, 0, "a.cu:1: error: x\nnote: \uFFFD"});
}

UNIT_TEST(a_copy_outlives_the_original_and_ignores_its_changes) {
    GError *original = odd_error();
    g_autoptr(GError) copy = g_error_copy(original);
    gp_error_note(&original, NULL, "later");
    g_error_free(original);
    assert_true(gp_error_is_located(copy));
    expect_odd_error(copy);
}

UNIT_TEST(a_prefix_joins_the_first_text_and_leaves_its_place) {
    g_autoptr(GError) error = NULL;
    gp_fail_at(&error, PLUGIN_ERROR_SOURCE, &(gp_location){"a.cu", 3, 0}, "bad");
    g_prefix_error(&error, "inner: ");
    gp_error_note(&error, NULL, "see");
    g_prefix_error(&error, "outer: ");
    EXPECT(error, "outer: inner: a.cu:3: error: bad\nnote: see",
           {PLUGIN_SEVERITY_ERROR, "a.cu", 3, 0, "outer: inner: bad"},
           {PLUGIN_SEVERITY_NOTE, NULL, 0, 0, "see"});
    ASSERT_GIVES(gp_error_headline(error), "outer: inner: a.cu:3: error: bad");
}

UNIT_TEST(a_new_place_makes_an_earlier_one_part_of_the_text) {
    g_autoptr(GError) error = NULL;
    gp_fail(&error, PLUGIN_ERROR_CHECK, "bad");
    gp_error_note(&error, GP_IN_FILE("n"), "see");
    assert_false(gp_error_is_located(error));
    gp_error_locate(&error, &(gp_location){"a.cu", 3, 0});
    g_prefix_error(&error, "in its trial: ");
    gp_error_locate(&error, GP_IN_FILE("b.cu"));
    assert_int_equal(gp_error_status(error), PLUGIN_ERROR_CHECK);
    EXPECT(error, "b.cu: error: in its trial: a.cu:3: error: bad\nn: note: see",
           {PLUGIN_SEVERITY_ERROR, "b.cu", 0, 0, "in its trial: a.cu:3: error: bad"},
           {PLUGIN_SEVERITY_NOTE, "n", 0, 0, "see"});
}

UNIT_TEST(an_error_of_glib_takes_further_diagnostics) {
    g_autoptr(GError) error = g_error_new_literal(G_FILE_ERROR, G_FILE_ERROR_IO, "broken");
    g_autoptr(GError) other = NULL;
    gp_fail_at(&other, PLUGIN_ERROR_SOURCE, GP_IN_FILE(ODD_PATH), "bad");
    gp_error_join(&error, other);
    assert_int_equal(gp_error_status(error), PLUGIN_ERROR_SYSTEM);
    EXPECT(error, "broken\n" ODD_PATH ": error: bad", {PLUGIN_SEVERITY_ERROR, NULL, 0, 0, "broken"},
           {PLUGIN_SEVERITY_ERROR, ODD_PATH, 0, 0, "bad"});
}

UNIT_TEST(diagnostics_travel_in_a_helpers_reply) {
    g_autoptr(GError) sent = odd_error();
    GVariantDict fields;
    g_variant_dict_init(&fields, NULL);
    gp_put_failure(&fields, "trouble", sent);
    gp_put_failure(&fields, "none", NULL);
    g_autoptr(GVariant) reply = gp_message_end(&fields);
    g_autoptr(GError) received = NULL;
    assert_false(gp_get_error(reply, "none", &received));
    assert_true(gp_get_error(reply, "trouble", &received));
    expect_odd_error(received);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_that_looks_like_a_diagnostic_is_only_text),
        cmocka_unit_test(a_copy_outlives_the_original_and_ignores_its_changes),
        cmocka_unit_test(a_prefix_joins_the_first_text_and_leaves_its_place),
        cmocka_unit_test(a_new_place_makes_an_earlier_one_part_of_the_text),
        cmocka_unit_test(an_error_of_glib_takes_further_diagnostics),
        cmocka_unit_test(diagnostics_travel_in_a_helpers_reply),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
