// Following a manifest: an edit gives only what differs, and applies whole or not at all.
#include "harness.h"

#include <fcntl.h>
#include <unistd.h>

static void edit(harness *h, const char *body) {
    g_autofree char *text = g_strconcat("version: 1\n", body, NULL);
    save(h, "m.yaml", text);
}

static harness *start(void **state, const char *body, const char *first) {
    harness *h = *state;
    shell(h, "mkdir d e; for f in a b k d/x d/y e/x; do echo $f > $f.cu; done");
    edit(h, body);
    assert_string_equal(watch(h, "m.yaml", NULL, 0), first);
    COMMIT_AND_REST(h);
    return h;
}

static void only_differences_are_offered(void **state) {
    harness *h = start(state,
                       "plugins: [a.cu, b.cu]\nslots: {s: a, t: {bind: a, inline: true}, u: b}\n"
                       "instances: {i: {function: a, parameters: {p: 1, q: 2}}}\nvariables: {v: 1}",
                       "instance i=a, bind s=a, bind t=a, inline t=true, bind u=b, set v=1, "
                       "load a, load b");
    edit(h, "# the same\nplugins: [b.cu, {source: a.cu}]\nvariables: {v: 1}\n"
            "slots: {u: {bind: b}, t: {inline: true, bind: a}, s: a}\n"
            "instances: {i: {function: a, parameters: {q: 2, p: 1}}}");
    EXPECT_NOTHING(h);
    edit(h, "plugins: [a.cu, {source: b.cu, defines: [N]}]\nslots: {s: b, t: a}\n"
            "instances: {i: {function: a, parameters: {p: 1}}}\nvariables: {v: 1}");
    EXPECT(h,
           "bind u=NULL, inline u=false, inline t=false, instance i=a, bind s=b, load b, set? v=1");
    assert_true(change_named(h, "v")->repeated);
    const gp_location *origin = change_named(h, "b")->origin;
    ASSERT_CONTAINS(origin->file, "m.yaml");
    assert_true(origin->line == 2 && origin->column == 17);
    COMMIT_AND_REST(h);
    edit(h, "plugins: [a.cu]\nslots: {s: b, t: a}");
    EXPECT(h, "unload b, instance i=NULL, set v=NULL");
    assert_string_equal(change_named(h, "b")->path, path_of(h, "b.cu"));
}

static void variables_go_with_the_first_load_only(void **state) {
    harness *h = start(state, "", "");
    edit(h, "plugins: [{source: a.cu, variables: {p: 1, q: 2, r: 3}}]");
    EXPECT(h, "load a");
    assert_string_equal(change_named(h, "a")->options->variables[1].value, "2");
    assert_false(change_named(h, "a")->repeated);
    COMMIT_AND_REST(h);
    save(h, "a.cu", "edited");
    EXPECT(h, "load? a");
    assert_true(change_named(h, "a")->repeated);
    COMMIT_AND_REST(h);
    edit(h, "plugins: [{source: a.cu, variables: {p: 1, q: 5}}]");
    COMMIT(h, "set a/r=NULL, set a/q=5");
    edit(h, "plugins: [{source: a.cu, variables: {q: 5}}]\nvariables: {a/p: 7, a/q: 8}");
    COMMIT(h, "set a/p=7, set a/q=8");
    edit(h, "plugins: [{source: a.cu, variables: {q: 5}}]\nvariables: {a/p: 7}");
    COMMIT(h, "set a/q=NULL, set a/q=5");
}

static void an_interface_reloads_the_entries_that_name_it(void **state) {
#define USERS                                                                                      \
    "plugins: [{source: a.cu, functions: {f: rule}}, b.cu]\n"                                      \
    "directories: [{path: d, interface: rule}]\n"
    harness *h = start(state, USERS "interfaces: {rule: int(int), other: int()}",
                       "interface rule, interface other, load a, load b, load? x, load? y");
    save(h, "d/y.cu", "broken");
    EXPECT(h, "load? y");
    refuse(h, "y", PLUGIN_ERROR_SOURCE, "broken");
    COMMIT_AND_REST(h);
    edit(h, USERS "interfaces: {rule: long(long)}");
    COMMIT(h, "interface other=NULL, interface rule, load a, load x, load? y");
}

static void a_failed_edit_waits_for_the_blamed_file(void **state) {
    harness *h = start(state, "directories: d", "load? x, load? y");
    save(h, "d/x.cu", "x2");
    edit(h, "directories: d\nplugins: [a.cu, b.cu]\nslots: {s: a}");
    EXPECT(h, "bind s=a, load a, load b, load? x");
    refuse(h, "b", PLUGIN_ERROR_SOURCE, "broken");
    reads(h, "b", "b.h");
    settle(h, GP_OUTCOME_FAILED);
    assert_true(gp_catalog_due(h->catalog));
    COMMIT(h, "load? x");
    save(h, "a.cu", "not to blame");
    save(h, "d/y.cu", "y2");
    COMMIT(h, "load? y");

    save(h, "b.h", "");
    EXPECT(h, "bind s=a, load a, load b");
    refuse(h, "b", PLUGIN_ERROR_SOURCE, "broken");
    settle(h, GP_OUTCOME_FAILED);
    EXPECT_NOTHING(h);
    save(h, "b.cu", "mended");
    EXPECT(h, "bind s=a, load a, load b");
    COMMIT_AND_REST(h);
}

static void an_edit_with_no_file_to_blame_waits_for_any(void **state) {
    harness *h = start(state, "directories: d", "load? x, load? y");
    edit(h, "directories: d\nslots: {s: z}");
    EXPECT(h, "bind s=z");
    refuse(h, "s", PLUGIN_ERROR_NOT_FOUND, "no z");
    settle(h, GP_OUTCOME_FAILED);
    EXPECT_NOTHING(h);
    gp_catalog_runtime_changed(h->catalog);
    EXPECT(h, "bind s=z");
    assert_int_equal(h->batch->reported, PLUGIN_ERROR_NOT_FOUND);
    refuse(h, "s", PLUGIN_ERROR_NOT_FOUND, "no z");
    settle(h, GP_OUTCOME_FAILED);
    EXPECT_NOTHING(h);
    save(h, "d/z.cu", "z");
    COMMIT(h, "bind s=z, load? z");
}

static void a_failed_edit_leaves_no_trace(void **state) {
    harness *h = start(state, "plugins: a.cu\ndirectories: d", "load a, load? x, load? y");
    static const gp_outcome outcomes[] = {GP_OUTCOME_FAILED, GP_OUTCOME_DROPPED};
    for (size_t i = 0; i < G_N_ELEMENTS(outcomes); i++) {
        edit(h, "plugins: b.cu\ndirectories: [{path: d, stack: 64, variables: {v: 1}}]");
        EXPECT(h, "unload a, load b, load x, set x/v=1, load y, set y/v=1");
        settle(h, outcomes[i]);
        EXPECT_NOTHING(h);
        edit(h, "plugins: a.cu\ndirectories: d");
        EXPECT_NOTHING(h);
    }
    edit(h, "plugins: [a.cu, b.cu]\ndirectories: d");
    EXPECT(h, "load b");
    settle(h, GP_OUTCOME_SUPERSEDED);
    COMMIT(h, "load b");
}

static void dropped_code_comes_with_the_next_edit(void **state) {
#define CODE(text) "plugins: [{source: a.cu, code: " text "}, {name: b, code: " text "}]\n"
    harness *h = start(state, CODE("one"), "load a, load b");
    edit(h, CODE("two"));
    EXPECT(h, "load a, load b");
    settle(h, GP_OUTCOME_DROPPED);
    EXPECT_NOTHING(h);
    edit(h, CODE("two") "slots: {s: a}");
    COMMIT(h, "bind s=a, load a, load b");
}

static void a_broken_manifest_is_a_problem_once(void **state) {
    harness *h = start(state, "plugins: a.cu", "load a");
    edit(h, "plugns: b.cu");
    EXPECT(h, "problem");
    ASSERT_CONTAINS(((GError *)h->batch->problems->pdata[0])->message, "m.yaml:2:1: error: unk");
    COMMIT_AND_REST(h);
    save(h, "a.cu", "a2");
    COMMIT(h, "load? a");
    shell(h, "rm m.yaml");
    COMMIT(h, "vanished m.yaml");
    save(h, "a.cu", "a3");
    COMMIT(h, "load? a");
    edit(h, "plugins: b.cu");
    COMMIT(h, "unload a, load b");
}

static void an_edit_waits_for_its_files(void **state) {
    harness *h = start(state, "", "");
    edit(h, "plugins: [a.cu, late.cu]\ndirectories: later");
    EXPECT(h, "problem");
    ASSERT_CONTAINS(((GError *)h->batch->problems->pdata[0])->message, "m.yaml:2:17: note:");
    COMMIT_AND_REST(h);
    save(h, "late.cu", "");
    COMMIT(h, "problem");
    const int slow = open(path_of(h, "a.cu"), O_WRONLY | O_TRUNC);
    save(h, "later/z.cu", "");
    EXPECT_NOTHING(h);
    close(slow);
    COMMIT(h, "load a, load late, load? z");
}

static void the_first_batch_needs_everything(void **state) {
    harness *h = *state;
    edit(h, "plugins: [");
    ASSERT_CONTAINS(watch(h, "m.yaml", NULL, 0), "m.yaml:3:1: error:");
    edit(h, "plugins: absent.cu");
    ASSERT_CONTAINS(watch(h, "m.yaml", NULL, 0), "absent.cu: error: cannot open it");
    edit(h, "directories: m.yaml");
    ASSERT_CONTAINS(watch(h, "m.yaml", NULL, 0), "m.yaml: error: this is not a directory");
}

static void a_listed_file_is_loaded_once_and_kept(void **state) {
    harness *h = start(state, "directories: d\nplugins: d/y.cu", "load y, load? x");
    shell(h, "rm d/x.cu d/y.cu");
    EXPECT(h, "unload? x, vanished y.cu");
    assert_string_equal(missing(h), "y");
    COMMIT_AND_REST(h);
    edit(h, "directories: d\nplugins: d/y.cu\nslots: {s: y}");
    COMMIT(h, "bind s=y");
    shell(h, "echo d/y > d/y.cu");
    edit(h, "directories: d\nslots: {s: y}");
    EXPECT_NOTHING(h);
    edit(h, "slots: {s: y}");
    COMMIT(h, "unload y");
}

static void an_edit_that_unbinds_lets_a_removed_file_go(void **state) {
    harness *h = start(state, "directories: d\nslots: {s: x}", "bind s=x, load? x, load? y");
    shell(h, "rm d/x.cu");
    EXPECT(h, "unload? x");
    refuse(h, "x", PLUGIN_ERROR_CONFLICT, "bound");
    settle(h, GP_OUTCOME_COMMITTED);
    COMMIT(h, "vanished x.cu");
    edit(h, "directories: d\nslots: {s: y}");
    COMMIT(h, "unload? x, bind s=y");
}

static void some_failures_get_another_try(void **state) {
    harness *h = start(state, "directories: d", "load? x, load? y");
    shell(h, "cd d; touch clash.cu syntax.cu untyped.cu");
    EXPECT(h, "load? clash, load? syntax, load? untyped");
    refuse(h, "clash", PLUGIN_ERROR_CONFLICT, "taken");
    refuse(h, "syntax", PLUGIN_ERROR_SOURCE, "expected a ;");
    refuse(h, "untyped", PLUGIN_ERROR_SOURCE, "identifier \"rule\" is undefined");
    COMMIT_AND_REST(h);
    edit(h, "directories: [d, e]\ninterfaces: {rule: int(int)}");
    EXPECT(h, "interface rule, load? clash, load? untyped, load? x");
    refuse(h, "x", PLUGIN_ERROR_CONFLICT, "taken");
    COMMIT_AND_REST(h);
    shell(h, "rm d/x.cu");
    COMMIT(h, "unload? x");
    gp_catalog_runtime_changed(h->catalog);
    EXPECT(h, "load? x");
    assert_string_equal(change_named(h, "x")->path, path_of(h, "e/x.cu"));
}

static void dispatchers_and_code_follow_the_manifest_alone(void **state) {
    harness *h = start(state, "", "");
    edit(h, "dispatcher: k.cu\nplugins: [{source: a.cu, code: one}]");
    EXPECT(h, "dispatcher k, load a");
    assert_null(change_named(h, "k")->text);
    assert_string_equal(change_named(h, "a")->text, "one");
    reads(h, "k", "x.h");
    reads(h, "a", "x.h");
    COMMIT_AND_REST(h);
    shell(h, "echo >> k.cu; echo >> a.cu; touch x.h");
    COMMIT(h, "load? a");
    edit(h,
         "dispatcher: [{source: k.cu, variables: {v: 1}}]\nplugins: [{source: a.cu, code: two}]");
    COMMIT(h, "set v=1, load a");

    edit(h, "dispatcher: e/k.cu");
    EXPECT(h, "unload k, unload a, dispatcher k");
    refuse(h, "k", PLUGIN_ERROR_NOT_FOUND, "cannot open it");
    settle(h, GP_OUTCOME_FAILED);
    EXPECT_NOTHING(h);
    shell(h, "printf 'object\\0' > e/k.cu");
    COMMIT(h, "unload k, unload a, dispatcher k");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CATALOG_TEST(only_differences_are_offered),
        CATALOG_TEST(variables_go_with_the_first_load_only),
        CATALOG_TEST(an_interface_reloads_the_entries_that_name_it),
        CATALOG_TEST(a_failed_edit_waits_for_the_blamed_file),
        CATALOG_TEST(an_edit_with_no_file_to_blame_waits_for_any),
        CATALOG_TEST(a_failed_edit_leaves_no_trace),
        CATALOG_TEST(dropped_code_comes_with_the_next_edit),
        CATALOG_TEST(a_broken_manifest_is_a_problem_once),
        CATALOG_TEST(an_edit_waits_for_its_files),
        CATALOG_TEST(the_first_batch_needs_everything),
        CATALOG_TEST(a_listed_file_is_loaded_once_and_kept),
        CATALOG_TEST(an_edit_that_unbinds_lets_a_removed_file_go),
        CATALOG_TEST(some_failures_get_another_try),
        CATALOG_TEST(dispatchers_and_code_follow_the_manifest_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
