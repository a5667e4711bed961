// Following a directory or a lone plugin, as files really arrive.
#include "harness.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static harness *start_with(void **state, const plugin_watch_options *options, unsigned rescan_ms) {
    harness *h = *state;
    save(h, "d/a.cu", "a1");
    save(h, "d/b.cu", "b1");
    assert_string_equal(watch(h, "d", options, rescan_ms), "load? a, load? b");
    assert_string_equal(change_named(h, "a")->path, path_of(h, "d/a.cu"));
    assert_string_equal(change_named(h, "a")->text, "a1");
    COMMIT_AND_REST(h);
    return h;
}

static harness *start(void **state) {
    return start_with(state, NULL, 0);
}

static void commit_text(harness *h, const char *name, const char *text) {
    g_autofree char *news = g_strconcat("load? ", name, NULL);
    EXPECT(h, news);
    assert_string_equal(change_named(h, name)->text, text);
    COMMIT_AND_REST(h);
}

static void files_come_change_and_go(void **state) {
    harness *h = start(state);
    save(h, "d/c.cu", "\xEF\xBB\xBFnew");
    commit_text(h, "c", "new");
    overwrite(h, "d/a.cu", "a2");
    commit_text(h, "a", "a2");
    shell(h, "mv d/b.cu d/e.cu");
    EXPECT(h, "unload? b, load? e");
    assert_string_equal(change_named(h, "b")->path, path_of(h, "d/b.cu"));
    COMMIT_AND_REST(h);
    shell(h, "echo hard > x; ln x d/hard.cu");
    commit_text(h, "hard", "hard\n");
    overwrite(h, "d/empty.cu", "");
    commit_text(h, "empty", "");
}

static void other_files_wake_nobody(void **state) {
    harness *h = start(state);
    shell(h, "cd d; touch .a.cu.swp a.cu~ 4913 '#a.cu#' .b.cu a.cu.orig a.h; ln -s me@host .#a.cu");
    g_usleep(60 * G_TIME_SPAN_MILLISECOND);
    assert_false(gp_catalog_due(h->catalog));
    g_usleep(60 * G_TIME_SPAN_MILLISECOND);
    assert_false(gp_catalog_due(h->catalog));
    shell(h, "mkdir d/sub.cu; ln -s nothing d/dangling.cu; touch d/a.cu");
    save(h, "d/b.cu", "b1");
    EXPECT_NOTHING(h);
}

static void a_save_through_a_backup_is_one_reload(void **state) {
    harness *h = start(state);
    assert_int_equal(rename(path_of(h, "d/a.cu"), path_of(h, "d/a.cu~")), 0);
    assert_false(gp_catalog_due(h->catalog));
    overwrite(h, "d/a.cu", "a2");
    commit_text(h, "a", "a2");
}

static void an_edit_that_keeps_size_and_time_is_noticed(void **state) {
    harness *h = start(state);
    // Through another link, so that no notification gives it away.
    shell(h, "mkdir other; ln d/a.cu other/a.cu");
    struct stat before;
    assert_int_equal(stat(path_of(h, "d/a.cu"), &before), 0);
    for (int i = 0; i < 10; i++) {
        g_usleep(i % 2 ? 30 * G_TIME_SPAN_MILLISECOND : 0);
        EXPECT_NOTHING(h);
        overwrite(h, "other/a.cu", i % 2 ? "a3" : "a2");
        const struct timespec times[] = {before.st_atim, before.st_mtim};
        assert_int_equal(utimensat(AT_FDCWD, path_of(h, "other/a.cu"), times, 0), 0);
        assert_string_equal(rescan(h), "load? a");
        settle(h, GP_OUTCOME_COMMITTED);
    }
}

static void a_slow_copy_waits_and_holds_up_nothing(void **state) {
    harness *h = start(state);
    const int old = open(path_of(h, "d/a.cu"), O_WRONLY | O_TRUNC);
    const int fresh = open(path_of(h, "d/c.cu"), O_WRONLY | O_CREAT, 0600);
    EXPECT_NOTHING(h);
    assert_int_equal(write(old, "first ", 6), 6);
    assert_int_equal(write(fresh, "first ", 6), 6);
    save(h, "d/b.cu", "b2");
    commit_text(h, "b", "b2");
    assert_int_equal(write(old, "half", 4), 4);
    close(old);
    commit_text(h, "a", "first half");
    close(fresh);
    commit_text(h, "c", "first ");
}

static void a_checkout_is_one_batch(void **state) {
    harness *h = start(state);
    shell(h, "rm d/a.cu d/b.cu");
    for (int i = 0; i < 200; i++) {
        g_autofree char *name = g_strdup_printf("d/p%d.cu", i);
        overwrite(h, name, name);
    }
    overwrite(h, "d/b.cu", "b1");
    assert_true(g_str_has_prefix(await(h), "unload? a, load? p0, load? p1, load? p10,"));
    assert_int_equal(h->batch->changes->len, 201);
    COMMIT_AND_REST(h);
}

static void swapped_links_are_followed(void **state) {
    harness *h = *state;
    shell(h, "mkdir -p r/1/d r/2/d; echo a | tee r/1/d/a.cu > r/2/d/a.cu; printf 1 > r/1/d/b.cu;"
             "printf 2 > r/2/d/b.cu; ln -s r/1/ current");
    assert_string_equal(watch(h, "current/d", NULL, 0), "load? a, load? b");
    COMMIT_AND_REST(h);
    shell(h, "ln -s \"$PWD/r/2\" next; mv -T next current");
    commit_text(h, "b", "2");
    overwrite(h, "r/2/d/b.cu", "3");
    commit_text(h, "b", "3");

    // As Kubernetes mounts a ConfigMap.
    shell(h, "mkdir v1 v2; printf 1 > v1/c; printf 2 > v2/c; ln -s v1 ..data;"
             "ln -s ../../../..data/c current/d/c.cu; ln -s loop.cu current/d/loop.cu");
    COMMIT(h, "load? c, problem");
    shell(h, "ln -s v2 next; mv -T next ..data");
    commit_text(h, "c", "2");
    overwrite(h, "v2/c", "3");
    commit_text(h, "c", "3");
}

static void a_directory_that_goes_keeps_serving(void **state) {
    harness *h = start(state);
    static const char *const ways[] = {"cp -r d saved; rm -r d", "mv d saved"};
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        shell(h, ways[i]);
        EXPECT(h, "vanished d");
        assert_string_equal(missing(h), "a, b");
        COMMIT_AND_REST(h);
        shell(h, "echo more >> saved/b.cu; mv saved d");
        EXPECT(h, "load? b");
        assert_string_equal(missing(h), "");
        COMMIT_AND_REST(h);
    }
}

static void an_overflow_loses_nothing(void **state) {
    harness *h = start(state);
    g_autofree char *capacity = NULL;
    g_file_get_contents("/proc/sys/fs/inotify/max_queued_events", &capacity, NULL, NULL);
    const guint64 events = capacity ? g_ascii_strtoull(capacity, NULL, 10) : 16384;
    if (events > 1000000)
        skip();
    const int slow = open(path_of(h, "d/a.cu"), O_WRONLY | O_TRUNC);
    EXPECT_NOTHING(h);
    // Two files, since the kernel folds repeats of an event into one.
    const int logs[] = {creat(path_of(h, "d/log0"), 0600), creat(path_of(h, "d/log1"), 0600)};
    for (guint64 i = 0; i < events + 10; i++)
        assert_int_equal(write(logs[i % 2], "x", 1), 1);
    assert_int_equal(write(slow, "a2", 2), 2);
    close(slow);
    close(logs[0]);
    close(logs[1]);
    overwrite(h, "d/c.cu", "c1");
    COMMIT(h, "load? a, load? c");
}

static void the_timer_finds_what_inotify_misses(void **state) {
    harness *h = start_with(state, NULL, 20);
    shell(h, "mkdir other; ln d/a.cu other/a.cu");
    EXPECT_NOTHING(h);
    overwrite(h, "other/a.cu", "part");
    // Its writer cannot be seen, so it has to stay the same for a while.
    EXPECT_NOTHING(h);
    overwrite(h, "other/a.cu", "whole");
    commit_text(h, "a", "whole");
}

static void a_header_reloads_exactly_its_readers(void **state) {
    harness *h = start(state);
    save(h, "far/away/x.h", "1");
    shell(h, "echo >> d/a.cu; echo > d/c.cu");
    EXPECT(h, "load? a, load? c");
    reads(h, "a", "near/deep/x.h");
    reads(h, "a", "far/away/x.h");
    reads(h, "c", "far/away/x.h");
    // While they compile.
    save(h, "far/away/x.h", "2");
    settle(h, GP_OUTCOME_COMMITTED);
    EXPECT(h, "load? a, load? c");
    COMMIT_AND_REST(h);

    overwrite(h, "far/away/x.h", "3");
    EXPECT(h, "load? a, load? c");
    COMMIT_AND_REST(h);
    save(h, "near/deep/x.h", "shadow");
    EXPECT(h, "load? a");
    reads(h, "a", "near/deep/x.h");
    COMMIT_AND_REST(h);
    shell(h, "rm -r far");
    COMMIT(h, "load? c");
}

static void a_broken_file_is_offered_once(void **state) {
    harness *h = start(state);
    save(h, "d/a.cu", "broken");
    EXPECT(h, "load? a");
    refuse(h, "a", PLUGIN_ERROR_SOURCE, "no x.h");
    reads(h, "a", "x.h");
    COMMIT_AND_REST(h);
    save(h, "d/a.cu", "broken");
    gp_catalog_runtime_changed(h->catalog);
    EXPECT_NOTHING(h);
    save(h, "x.h", "");
    COMMIT(h, "load? a");

    save(h, "d/c.cu", "broken");
    EXPECT(h, "load? c");
    refuse(h, "c", PLUGIN_ERROR_SOURCE, "broken");
    COMMIT_AND_REST(h);
    shell(h, "rm d/c.cu");
    EXPECT_NOTHING(h);
}

static void an_unreadable_file_is_a_problem_once(void **state) {
    harness *h = start(state);
    h->limits.source_bytes = 10;
    shell(h,
          "mkfifo d/pipe.cu; printf 'a\\0b' > d/a.cu; seq 100 > d/big.cu; touch 'd/new\nline.cu'");
    assert_string_equal(watch(h, "d", NULL, 0), "load? b, problem, problem, problem, problem");
    COMMIT_AND_REST(h);
    shell(h, "printf 'b\\0' > d/b.cu");
    EXPECT(h, "problem");
    ASSERT_CONTAINS(((GError *)h->batch->problems->pdata[0])->message, "b.cu: error: it contains");
    COMMIT_AND_REST(h);
}

static void a_refused_unload_waits_for_a_nudge(void **state) {
    harness *h = start(state);
    shell(h, "rm d/a.cu");
    EXPECT(h, "unload? a");
    refuse(h, "a", PLUGIN_ERROR_CONFLICT, "bound");
    settle(h, GP_OUTCOME_COMMITTED);
    EXPECT(h, "vanished a.cu");
    assert_string_equal(missing(h), "a");
    COMMIT_AND_REST(h);
    gp_catalog_runtime_changed(h->catalog);
    COMMIT(h, "unload? a");
    assert_true(gp_catalog_due(h->catalog));
    assert_string_equal(rescan(h), "");
    assert_string_equal(missing(h), "");
}

static void keep_removed_keeps(void **state) {
    harness *h =
        start_with(state, &(plugin_watch_options){sizeof(plugin_watch_options), NULL, true}, 0);
    shell(h, "rm d/a.cu");
    EXPECT(h, "vanished a.cu");
    assert_string_equal(missing(h), "a");
    COMMIT_AND_REST(h);
    save(h, "d/a.cu", "a1");
    assert_string_equal(rescan(h), "");
    assert_string_equal(missing(h), "");
}

static void outcomes_decide_what_is_offered_again(void **state) {
    harness *h = start(state);
    static const gp_outcome undecided[] = {GP_OUTCOME_SUPERSEDED, GP_OUTCOME_FAILED};
    for (size_t i = 0; i < G_N_ELEMENTS(undecided); i++) {
        shell(h, "echo | tee -a d/a.cu >> d/b.cu");
        EXPECT(h, "load? a, load? b");
        refuse(h, "a", PLUGIN_ERROR_SOURCE, "broken");
        settle(h, undecided[i]);
        COMMIT(h, "load? b");
    }
    static const gp_outcome final[] = {GP_OUTCOME_DROPPED, GP_OUTCOME_FAILED};
    for (size_t i = 0; i < G_N_ELEMENTS(final); i++) {
        shell(h, "echo >> d/a.cu");
        EXPECT(h, "load? a");
        settle(h, final[i]);
        EXPECT_NOTHING(h);
    }
    shell(h, "rm d/b.cu");
    EXPECT(h, "unload? b");
    settle(h, GP_OUTCOME_DROPPED);
    COMMIT(h, "vanished b.cu");
    gp_catalog_runtime_changed(h->catalog);
    EXPECT_NOTHING(h);
}

static void a_lone_file_is_required_at_first(void **state) {
    harness *h = *state;
    g_autoptr(GError) error = NULL;
    assert_null(gp_catalog_new(path_of(h, "a.cu"), NULL, &h->limits, 0, NULL, &error));
    assert_int_equal(error->code, PLUGIN_ERROR_NOT_FOUND);
    shell(h, "mkfifo pipe.cu; echo > a.cu");
    ASSERT_CONTAINS(watch(h, "pipe.cu", NULL, 0), "pipe.cu: error: this is not a regular file");
    assert_string_equal(watch(h, "a.cu", NULL, 0), "load a");
    COMMIT_AND_REST(h);
    shell(h, "touch b.cu; printf 2 > a.cu");
    commit_text(h, "a", "2");
    shell(h, "rm a.cu");
    COMMIT(h, "unload? a");
    save(h, "a.cu", "2");
    commit_text(h, "a", "2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CATALOG_TEST(files_come_change_and_go),
        CATALOG_TEST(other_files_wake_nobody),
        CATALOG_TEST(a_save_through_a_backup_is_one_reload),
        CATALOG_TEST(an_edit_that_keeps_size_and_time_is_noticed),
        CATALOG_TEST(a_slow_copy_waits_and_holds_up_nothing),
        CATALOG_TEST(a_checkout_is_one_batch),
        CATALOG_TEST(swapped_links_are_followed),
        CATALOG_TEST(a_directory_that_goes_keeps_serving),
        CATALOG_TEST(an_overflow_loses_nothing),
        CATALOG_TEST(the_timer_finds_what_inotify_misses),
        CATALOG_TEST(a_header_reloads_exactly_its_readers),
        CATALOG_TEST(a_broken_file_is_offered_once),
        CATALOG_TEST(an_unreadable_file_is_a_problem_once),
        CATALOG_TEST(a_refused_unload_waits_for_a_nudge),
        CATALOG_TEST(keep_removed_keeps),
        CATALOG_TEST(outcomes_decide_what_is_offered_again),
        CATALOG_TEST(a_lone_file_is_required_at_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
