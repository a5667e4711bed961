// A running runtime follows directories, headers and a manifest.
#include "watching.h"

#include <unistd.h>

static void files_come_change_and_go(void **state) {
    test_fixture *f = *state;
    save_plugin(f, "d/a.cu", "x + 1");
    test_start(f, &(plugin_runtime_options){.directories = PLUGIN_STRINGS(test_path(f, "d"))});
    ASSERT_VALUE(f, "a", 2);
    const plugin_slot slot = plugin_find(f->runtime, "a");
    save_plugin(f, "d/a.cu", "x + 2");
    AWAIT_VALUE(f, "a", 3);
    assert_int_equal(plugin_find(f->runtime, "a"), slot);
    save_plugin(f, "d/b.cu", "x * 5");
    AWAIT_VALUE(f, "b", 5);
    move(f, "d/a.cu", "d/a.cu.off");
    test_await_events(f, PLUGIN_EVENT_UNLOADED, "", 1);
    assert_int_equal(plugin_find(f->runtime, "a"), 0);
    assert_int_equal(test_count_events(f, PLUGIN_EVENT_LOADED, ""), 3);
    assert_int_equal(test_count_events(f, PLUGIN_EVENT_ERROR, ""), 0);
}

static void a_broken_file_is_reported_once_and_the_others_go_live(void **state) {
    test_fixture *f = *state;
    save_plugin(f, "d/a.cu", "1");
    save_plugin(f, "d/b.cu", "never_declared");
    ASSERT_FAILS(PLUGIN_ERROR_SOURCE, WATCH(f, "d/b.cu"), "b.cu:1");
    ASSERT_FAILS(PLUGIN_ERROR_NOT_FOUND, WATCH(f, "nowhere"), "nowhere");
    ASSERT_OK(WATCH(f, "d"));
    test_await_events(f, PLUGIN_EVENT_ERROR, "b.cu:1", 1);
    save_plugin(f, "d/a.cu", "not_there");
    save_plugin(f, "d/b.cu", "2");
    AWAIT_VALUE(f, "b", 2);
    catch_up(f, "d");
    ASSERT_VALUE(f, "a", 1);
    assert_int_equal(test_count_events(f, PLUGIN_EVENT_ERROR, "a.cu:1"), 1);
    assert_int_equal(test_count_events(f, PLUGIN_EVENT_ERROR, ""), 2);
    save_plugin(f, "d/a.cu", "3");
    AWAIT_VALUE(f, "a", 3);
}

static void a_failure_goes_when_nothing_asks_for_its_source(void **state) {
    test_fixture *f = *state;
    save_plugin(f, "d/a.cu", "not_there");
    save_plugin(f, "d/b.cu", "not_there");
    save_plugin(f, "c.cu", "not_there");
    save_plugin(f, "other/e.cu", "not_there");
    ASSERT_FAILS(PLUGIN_ERROR_SOURCE, WATCH(f, "c.cu"), "c.cu:1");
    assert_false(standing_of(f, "c").failed);
    save_manifest(f, "directories: d");
    ASSERT_OK(WATCH(f, "plugins.yaml"));
    ASSERT_OK(WATCH(f, "other"));
    assert_true(standing_of(f, "a").failed);
    move(f, "d/a.cu", "a.cu");
    ASSERT_EVENTUALLY(!standing_of(f, "a").failed);

    save_manifest(f, "directories: d\nplugins: c.cu");
    ASSERT_EVENTUALLY(standing_of(f, "c").failed);
    catch_up(f, "d");
    assert_true(standing_of(f, "b").failed && standing_of(f, "c").failed);
    save_manifest(f, "");
    ASSERT_EVENTUALLY(!standing_of(f, "b").failed && !standing_of(f, "c").failed);
    assert_true(standing_of(f, "e").failed);
}

static void a_swapped_directory_is_one_generation(void **state) {
    test_fixture *f = *state;
    save_plugin(f, "one/a.cu", "1");
    save_plugin(f, "one/b.cu", "1");
    save_plugin(f, "one/same.cu", "1");
    save_plugin(f, "two/a.cu", "2");
    save_plugin(f, "two/c.cu", "2");
    save_plugin(f, "two/same.cu", "1");
    assert_int_equal(symlink("one", test_path(f, "current")), 0);
    assert_int_equal(symlink("two", test_path(f, "next")), 0);
    ASSERT_OK(WATCH(f, "current"));
    const uint64_t before = test_generation(f->runtime);
    move(f, "next", "current");
    AWAIT_VALUE(f, "a", 2);
    ASSERT_VALUE(f, "c", 2);
    assert_int_equal(plugin_find(f->runtime, "b"), 0);
    assert_int_equal(standing_of(f, "same").version, 1);
    assert_int_equal(test_generation(f->runtime), before + 1);
}

static void what_is_bound_or_lost_whole_keeps_serving(void **state) {
    test_fixture *f = *state;
    save_plugin(f, "d/a.cu", "1");
    save_plugin(f, "d/b.cu", "2");
    ASSERT_OK(WATCH(f, "d"));
    plugin_slot chosen = 0;
    ASSERT_OK(plugin_declare_slot(f->runtime, "chosen", "a", &chosen, ERROR));
    move(f, "d/a.cu", "a.cu");
    test_await_events(f, PLUGIN_EVENT_MISSING, "a.cu", 1);
    ASSERT_EVENTUALLY(standing_of(f, "a").missing);
    ASSERT_VALUE(f, "chosen", 1);
    ASSERT_OK(plugin_bind(f->runtime, chosen, plugin_find(f->runtime, "b"), NULL, ERROR));
    ASSERT_EVENTUALLY(!plugin_find(f->runtime, "a"));

    ASSERT_OK(plugin_bind(f->runtime, chosen, 0, NULL, ERROR));
    move(f, "d", "away");
    test_await_events(f, PLUGIN_EVENT_MISSING, "", 2);
    ASSERT_EVENTUALLY(standing_of(f, "b").missing);
    ASSERT_VALUE(f, "b", 2);
    move(f, "away", "d");
    ASSERT_EVENTUALLY(!standing_of(f, "b").missing);
    assert_int_equal(standing_of(f, "b").version, 1);
}

static void a_header_reloads_exactly_its_readers(void **state) {
    test_fixture *f = *state;
    static const char reader[] =
        "#include \"gain.h\"\n__device__ float a(float) { return GAIN; }\n";
    test_write(f, "lib/gain.h", "#include \"deep/base.h\"\n#define GAIN (BASE + 1)\n");
    test_write(f, "lib/deep/base.h", "#define BASE 1\n");
    test_write(f, "d/a.cu", reader);
    save_plugin(f, "d/b.cu", "x");
    const plugin_load_options load = {.size = sizeof load,
                                      .include_paths = PLUGIN_STRINGS(test_path(f, "lib"))};
    const plugin_watch_options options = {.size = sizeof options, .load = &load};
    ASSERT_OK(plugin_watch(f->runtime, test_path(f, "d"), &options, ERROR));
    ASSERT_VALUE(f, "a", 2);
    test_write(f, "lib/deep/base.h", "#define BASE 10\n");
    AWAIT_VALUE(f, "a", 11);

    // Returning to the live version compiles nothing, and its headers must still be followed.
    save_plugin(f, "d/a.cu", "not_there");
    test_await_events(f, PLUGIN_EVENT_ERROR, "not_there", 1);
    test_write(f, "d/a.cu", reader);
    catch_up(f, "d");
    test_write(f, "d/gain.h", "#define GAIN 7\n");
    AWAIT_VALUE(f, "a", 7);
    assert_int_equal(standing_of(f, "a").version, 3);
    assert_int_equal(standing_of(f, "b").version, 1);
}

static void a_new_layout_needs_a_restart(void **state) {
    test_fixture *f = *state;
    test_write(f, "cell.h", "struct Cell { float v; };\nPLUGIN_INTERFACE(model, void(Cell &));\n");
    test_write(f, "d/leak.cu", "__device__ void leak(Cell &c) { c.v *= 0.5f; }\n");
    save_manifest(f, "interfaces: {model: {header: cell.h}}\n"
                     "directories: [{path: d, interface: model}]");
    ASSERT_OK(WATCH(f, "plugins.yaml"));
    test_write(f, "cell.h",
               "struct Cell { float v, u; };\nPLUGIN_INTERFACE(model, void(Cell &));\n");
    test_await_events(f, PLUGIN_EVENT_ERROR, "restart", 1);
    assert_int_equal(standing_of(f, "leak").version, 1);
    test_write(f, "cell.h",
               "struct Cell { float v; }; // volts\nPLUGIN_INTERFACE(model, void(Cell &));\n");
    ASSERT_EVENTUALLY(standing_of(f, "leak").version == 2);
}

static void a_rollback_holds_until_the_content_changes(void **state) {
    test_fixture *f = *state;
    save_plugin(f, "d/a.cu", "1");
    save_manifest(f, "directories: d");
    ASSERT_OK(WATCH(f, "plugins.yaml"));
    save_plugin(f, "d/a.cu", "2");
    AWAIT_VALUE(f, "a", 2);
    ASSERT_OK(plugin_rollback(f->runtime, "a", ERROR));
    save_plugin(f, "d/a.cu", "2");
    save_manifest(f, "directories: d\nslots: {chosen: a}");
    catch_up(f, "d");
    ASSERT_VALUE(f, "chosen", 1);
    save_plugin(f, "d/a.cu", "3");
    AWAIT_VALUE(f, "a", 3);
}

static void a_manifest_edit_applies_whole_or_not_at_all(void **state) {
    test_fixture *f = *state;
    save_plugin(f, "a.cu", "N");
    save_plugin(f, "b.cu", "not_there");
    const char *manifest = save_manifest(f, "plugins: [{source: a.cu, defines: {N: 1}}]");
    test_start(f, &(plugin_runtime_options){.manifest = manifest});
    save_manifest(f, "plugins: [{source: a.cu, defnes: {N: 2}}]");
    test_await_events(f, PLUGIN_EVENT_ERROR, "plugins.yaml:2:26: error: unknown key 'defnes'", 1);
    save_manifest(f, "plugins: [{source: a.cu, defines: {N: 2}}, b.cu]\nslots: {chosen: a}");
    test_await_events(f, PLUGIN_EVENT_ERROR, "not_there", 1);
    ASSERT_VALUE(f, "a", 1);
    assert_int_equal(plugin_find(f->runtime, "chosen"), 0);
    save_plugin(f, "a.cu", "N + 10");
    AWAIT_VALUE(f, "a", 11);
    save_plugin(f, "b.cu", "5");
    AWAIT_VALUE(f, "chosen", 12);
    ASSERT_VALUE(f, "b", 5);
    assert_int_equal(test_count_events(f, PLUGIN_EVENT_ERROR, ""), 2);
}

static void a_manifest_edit_leaves_an_operators_changes(void **state) {
    test_fixture *f = *state;
#define SUM "__device__ float p, q;\n__device__ float a(float) { return p + q"
    test_write(f, "a.cu", SUM "; }\n");
    save_plugin(f, "b.cu", "7");
    save_manifest(f, "plugins: [{source: a.cu, variables: {p: 1, q: 10}}, b.cu]\nslots: {s: a}");
    ASSERT_OK(WATCH(f, "plugins.yaml"));
    ASSERT_VALUE(f, "s", 11);
    ASSERT_OK(plugin_set(f->runtime, "a/p", "2", NULL, ERROR));
    ASSERT_OK(plugin_declare_slot(f->runtime, "s", "b", NULL, ERROR));
    save_manifest(f, "plugins: [{source: a.cu, variables: {p: 1, q: 20}}, b.cu]\nslots: {s: a}");
    AWAIT_VALUE(f, "a", 22);
    test_write(f, "a.cu", SUM " + 100; }\n");
    AWAIT_VALUE(f, "a", 122);
    ASSERT_VALUE(f, "s", 7);
    save_manifest(f, "plugins: [{source: a.cu, variables: {p: 1}}, b.cu]\nslots: {s: a}");
    AWAIT_VALUE(f, "a", 102);
}

static void a_plugin_that_returns_has_the_manifests_values(void **state) {
    test_fixture *f = *state;
#define PLUS(name, more)                                                                           \
    "__device__ float " name "_p;\n__device__ float " name "(float) { return " name "_p" more "; " \
    "}"
#define VALUES "directories: d\nvariables: {x_p: 7, a/a_p: 8, y/y_p: 9}\n"
#define OWN "{source: b.cu, variables: {b_p: 5}}"
    test_write(f, "d/x.cu", PLUS("x", ""));
    test_write(f, "d/y.cu", PLUS("y", ""));
    test_write(f, "one/a.cu", PLUS("a", ""));
    test_write(f, "two/a.cu", PLUS("a", " + 100"));
    test_write(f, "b.cu", PLUS("b", ""));
    save_manifest(f, VALUES "plugins: [one/a.cu, " OWN "]");
    ASSERT_OK(WATCH(f, "plugins.yaml"));
    ASSERT_OK(plugin_set(f->runtime, "y/y_p", "1", NULL, ERROR));

    move(f, "d/x.cu", "x.cu");
    ASSERT_EVENTUALLY(!plugin_find(f->runtime, "x"));
    ASSERT_OK(plugin_unload(f->runtime, "b", ERROR));
    test_write(f, "b.cu", PLUS("b", " + 100"));
    AWAIT_VALUE(f, "b", 105);
    move(f, "x.cu", "d/x.cu");
    AWAIT_VALUE(f, "x", 7);
    save_manifest(f, VALUES "plugins: [two/a.cu, " OWN "]");
    AWAIT_VALUE(f, "a", 108);
    test_write(f, "d/y.cu", PLUS("y", " + 100"));
    AWAIT_VALUE(f, "y", 101);
    assert_int_equal(test_count_events(f, PLUGIN_EVENT_ERROR, ""), 0);
}

static void one_edit_removes_a_plugin_and_all_that_refers_to_it(void **state) {
    test_fixture *f = *state;
    test_write(f, "a.cu", "__device__ float p;\n__device__ float a(float) { return p; }\n");
    save_manifest(f, "interfaces: {rule: float(float)}\nvariables: {a/p: 3}\nslots: {s: i}\n"
                     "instances: {i: {function: a}}\nplugins:\n- {source: a.cu, interface: rule}\n"
                     "- {name: b, code: '__device__ float b(float) { return 1; }'}");
    ASSERT_OK(WATCH(f, "plugins.yaml"));
    ASSERT_VALUE(f, "s", 3);
    ASSERT_OK(plugin_unload(f->runtime, "b", ERROR));
    save_manifest(f, "");
    ASSERT_EVENTUALLY(!plugin_find(f->runtime, "a"));
    assert_int_equal(plugin_find(f->runtime, "i"), 0);
    assert_int_equal(test_count_events(f, PLUGIN_EVENT_ERROR, ""), 0);
}

static void entries_move_to_other_files(void **state) {
    test_fixture *f = *state;
    test_write(f, "one/k.cu", "__device__ float base() { return 1; }\n");
    test_write(f, "two/k.cu", "__device__ float base() { return 2; }\n");
    test_write(f, "one/a.cu", "__device__ float a(float) { return 10; }\n");
    test_write(f, "two/a.cu", "__device__ float a(float) { return 20; }\n");
    save_manifest(f, "dispatcher: one/k.cu\nplugins: one/a.cu\nslots: {s: a}");
    ASSERT_OK(WATCH(f, "plugins.yaml"));
    save_manifest(f, "dispatcher: two/k.cu\nplugins: two/a.cu\nslots: {s: a}");
    AWAIT_VALUE(f, "s", 20);
    assert_int_equal(test_count_events(f, PLUGIN_EVENT_ERROR, ""), 0);
}

int main(void) {
    test_begin();
    const struct CMUnitTest tests[] = {
        TEST_WITHOUT_RUNTIME(files_come_change_and_go),
        TEST(a_broken_file_is_reported_once_and_the_others_go_live),
        TEST(a_failure_goes_when_nothing_asks_for_its_source),
        TEST(a_swapped_directory_is_one_generation),
        TEST(what_is_bound_or_lost_whole_keeps_serving),
        TEST(a_header_reloads_exactly_its_readers),
        TEST(a_new_layout_needs_a_restart),
        TEST(a_rollback_holds_until_the_content_changes),
        TEST_WITHOUT_RUNTIME(a_manifest_edit_applies_whole_or_not_at_all),
        TEST(a_manifest_edit_leaves_an_operators_changes),
        TEST(a_plugin_that_returns_has_the_manifests_values),
        TEST(one_edit_removes_a_plugin_and_all_that_refers_to_it),
        TEST(entries_move_to_other_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
