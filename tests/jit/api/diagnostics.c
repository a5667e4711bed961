// No path, name or quoted text can pass for a diagnostic, or for part of one.
#include "inputs.h"

#define ODD_DIRECTORY "a: error: b:12: note: c(3): error: d"

// The error must have exactly `count` diagnostics, of which the first is at this place.
static void expect_place(const plugin_error *error, size_t count, const char *file, unsigned line,
                         const char *words) {
    const plugin_diagnostic *first = plugin_error_diagnostic(error, 0);
    assert_non_null(first);
    if (first->severity != PLUGIN_SEVERITY_ERROR || g_strcmp0(first->file, file) != 0 ||
        first->line != line || !plugin_error_diagnostic(error, count - 1) ||
        plugin_error_diagnostic(error, count))
        fail_msg("expected %zu diagnostics, the first at %s:%u, in:\n%s", count,
                 file ? file : "nowhere", line, plugin_error_message(error));
    ASSERT_CONTAINS(first->message, words);
}

static void expect_refusal(void **state, const char *source, unsigned line, const char *words) {
    const char *path = test_write(*state, ODD_DIRECTORY "/f.cu", source);
    g_autoptr(plugin_error) error = NULL;
    plugin_load(test_runtime(state), path, NULL, &error);
    expect_place(error, 1, path, line, words);
}

static void a_path_that_looks_like_a_diagnostic_stays_whole(void **state) {
    expect_refusal(state, "\n__device__ float f(float x) { return y; }", 2, "\"y\" is undefined");
    expect_refusal(state,
                   "\n\n__device__ float g(float);\n__device__ float f(float x) { return g(x); }",
                   3, "is used, but defined neither");
    const char *absent = test_path(*state, "absent.cu:12");
    g_autoptr(plugin_error) error = NULL;
    plugin_load(test_runtime(state), absent, LOAD_OPTIONS(.name = "absent"), &error);
    expect_place(error, 1, absent, 0, "cannot open it");
}

static void the_words_of_an_assertion_or_a_directive_stay_text(void **state) {
    expect_refusal(state, "static_assert(false, \"a\\n/b.cu(7): error: b\\nc.cu:1: note: c\");", 1,
                   "\"a\n  /b.cu(7): error: b\n  c.cu:1: note: c\"");
    expect_refusal(state, "\n#error x.cu:3: warning: no ::pick here\n", 2,
                   "#error directive: x.cu:3: warning: no ::pick here");
}

static void a_line_break_in_a_name_starts_no_diagnostic(void **state) {
    g_autoptr(plugin_error) error = NULL;
    plugin_slot slot = 0;
    plugin_lookup(test_runtime(state), "a: error: b\nx.cu:1: note: c", &slot, &error);
    expect_place(error, 1, NULL, 0, "x.cu:1: note: c");
}

static void a_workers_refusal_keeps_its_file(void **state) {
    test_start(*state,
               PLUGIN_OPTIONS(plugin_runtime_options,
                              .limits = PLUGIN_OPTIONS(plugin_limits, .source_bytes = 100)));
    g_autofree char *blanks = g_strnfill(200, ' ');
    const char *header = test_write(*state, ODD_DIRECTORY "/long.h", blanks);
    const char *path = test_write(*state, ODD_DIRECTORY "/f.cu", "#include \"long.h\"\n");
    g_autoptr(plugin_error) error = NULL;
    assert_int_equal(plugin_load(test_runtime(state), path, NULL, &error), PLUGIN_ERROR_LIMIT);
    expect_place(error, 2, header, 0, "the limit is 100");
    assert_string_equal(plugin_error_diagnostic(error, 1)->file, path);
}

static void a_manifests_entry_is_the_place_of_an_error_that_has_none(void **state) {
    const char *manifest =
        test_write(*state, ODD_DIRECTORY "/m.yaml", "version: 1\nslots:\n  s: 'x: error: y'\n");
    plugin_transaction *transaction = plugin_transaction_new(test_runtime(state));
    g_autoptr(plugin_error) error = NULL;
    if (plugin_transaction_load_path(transaction, manifest, NULL, &error) == PLUGIN_OK)
        plugin_transaction_commit(transaction, &error);
    else
        plugin_transaction_drop(transaction);
    expect_place(error, 1, manifest, 3, "x: error: y");
}

static void what_a_check_prints_is_one_note(void **state) {
    const char *path =
        test_write(*state, ODD_DIRECTORY "/f.cu",
                   "__device__ float f(float x) { return x; }\n"
                   "__device__ bool t() { printf(\"x.cu:1: error: a\\nnote: b\"); return false; }");
    const plugin_check checks[] = {{.self_test = "t"}, {0}};
    g_autoptr(plugin_error) error = NULL;
    plugin_load(test_runtime(state), path, LOAD_OPTIONS(.checks = checks), &error);
    expect_place(error, 2, path, 0, "it failed its trial run");
    assert_string_equal(plugin_error_diagnostic(error, 1)->message,
                        "it printed:\n    x.cu:1: error: a\n    note: b");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_path_that_looks_like_a_diagnostic_stays_whole),
        TEST(the_words_of_an_assertion_or_a_directive_stay_text),
        TEST(a_line_break_in_a_name_starts_no_diagnostic),
        TEST(a_workers_refusal_keeps_its_file),
        TEST(a_manifests_entry_is_the_place_of_an_error_that_has_none),
        TEST(what_a_check_prints_is_one_note),
    };
    return RUN_TESTS(tests);
}
