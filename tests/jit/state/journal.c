// The journal under kill -9, a failing disk and damage. The linker hands this file its system
// calls.
#include "state/journal.h"
#include "base/error.h"
#include "base/json.h"
#include "support.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STEPS = 18, PIECE = 8 };

static unsigned countdown; // to the system call that goes wrong; 0 for none
static gboolean by_kill;   // or else it fails as on a full disk

static gboolean goes_wrong(void) {
    if (!countdown || --countdown)
        return FALSE;
    if (by_kill)
        (void)raise(SIGKILL);
    errno = ENOSPC;
    return TRUE;
}

ssize_t short_pwrite(int fd, const void *data, size_t size, off_t at) __asm__("__wrap_pwrite64");
ssize_t real_pwrite(int fd, const void *data, size_t size, off_t at) __asm__("__real_pwrite64");
int counted_fdatasync(int fd) __asm__("__wrap_fdatasync");
int counted_fsync(int fd) __asm__("__wrap_fsync");
int counted_renameat(int from, const char *old, int to,
                     const char *name) __asm__("__wrap_renameat");
int real_renameat(int from, const char *old, int to, const char *name) __asm__("__real_renameat");

// It writes a few bytes at a time, so that each line can be cut in many places.
ssize_t short_pwrite(int fd, const void *data, size_t size, off_t at) {
    return goes_wrong() ? -1 : real_pwrite(fd, data, MIN(size, PIECE), at);
}

// The end of a process loses nothing that the system has, so these need not wait for the disk.
int counted_fdatasync(G_GNUC_UNUSED int fd) {
    return goes_wrong() ? -1 : 0;
}

int counted_fsync(G_GNUC_UNUSED int fd) {
    return goes_wrong() ? -1 : 0;
}

int counted_renameat(int from, const char *old, int to, const char *name) {
    return goes_wrong() ? -1 : real_renameat(from, old, to, name);
}

static gp_journal *open_quietly(const char *directory, GError **error) {
    g_autofree char *warning = NULL;
    return gp_journal_open(directory, &warning, error);
}

// Step N sets "a" and "b" to N, and replaces the entry of step N - 1 by its own.
static gboolean append_step(gp_journal *journal, int step, GError **error) {
    g_autofree char *own = g_strdup_printf("step %d", step);
    g_autofree char *last = g_strdup_printf("step %d", step - 1);
    json_auto_t *delta = json_pack("{si si sb sn}", "a", step, "b", step, own, TRUE, last);
    return gp_journal_append(journal, delta, G_MAXSIZE, error);
}

static int step_of(const gp_journal *journal) {
    const json_t *entries = gp_journal_entries(journal);
    const int step = (int)gp_json_integer_at(entries, "a");
    g_autofree char *own = g_strdup_printf("step %d", step);
    json_auto_t *whole =
        step ? json_pack("{si si sb}", "a", step, "b", step, own, TRUE) : json_object();
    assert_true(json_equal(entries, whole));
    return step;
}

static int step_on_disk(const char *directory) {
    g_autoptr(GError) error = NULL;
    g_autoptr(gp_journal) journal = open_quietly(directory, &error);
    if (!journal)
        fail_msg("%s", error->message);
    return step_of(journal);
}

// From making the directory on. Some steps are taken back once, and some followed by a rewrite.
static void take_steps(const char *directory, volatile int *acknowledged) {
    g_autoptr(gp_journal) journal = open_quietly(directory, NULL);
    for (int step = 1; journal && step <= STEPS; step++) {
        if (step % 4 == 0 && append_step(journal, step, NULL))
            gp_journal_retract(journal);
        g_autoptr(GError) error = NULL;
        if (!append_step(journal, step, &error)) {
            ASSERT_CONTAINS(error->message, "cannot be recorded: No space left");
            assert_int_equal(step_of(journal), step - 1);
            return;
        }
        *acknowledged = step;
        if (step % 5 == 0)
            gp_journal_rewrite(journal, gp_journal_entries(journal), NULL);
    }
}

static const char *numbered(void **state, unsigned number) {
    g_autofree char *name = g_strdup_printf("%u", number);
    return test_path(*state, name);
}

static void a_kill_at_any_point_leaves_the_old_state_or_the_new(void **state) {
    volatile int *acknowledged =
        mmap(NULL, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    unsigned point = 0;
    for (gboolean killed = TRUE; killed;) {
        const char *directory = numbered(state, ++point);
        *acknowledged = 0;
        const pid_t child = fork();
        if (!child) {
            by_kill = TRUE;
            countdown = point;
            take_steps(directory, acknowledged);
            _exit(0);
        }
        int status = 0;
        assert_int_equal(waitpid(child, &status, 0), child);
        killed = WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
        const int step = step_on_disk(directory);
        assert_in_range(step, *acknowledged, *acknowledged + 1);
        gp_journal *journal = open_quietly(directory, NULL);
        assert_true(append_step(journal, step + 1, NULL));
        gp_journal_free(journal);
        assert_int_equal(step_on_disk(directory), step + 1);
    }
    assert_int_equal(*acknowledged, STEPS);
    assert_true(point > 300);
}

static void a_full_disk_at_any_point_fails_the_change_and_loses_nothing(void **state) {
    unsigned point = 0;
    for (gboolean failed = TRUE; failed;) {
        const char *directory = numbered(state, ++point);
        int acknowledged = 0;
        countdown = point;
        take_steps(directory, &acknowledged);
        failed = !countdown;
        countdown = 0;
        assert_int_equal(step_on_disk(directory), acknowledged);
    }
    assert_true(point > 300);
}

static void expect_refusal(const char *directory, const char *words) {
    g_autoptr(GError) error = NULL;
    assert_null(open_quietly(directory, &error));
    ASSERT_CONTAINS(error->message, words);
}

static void put(const char *path, const char *text) {
    assert_true(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    assert_int_equal(truncate(path, (off_t)strlen(text)), 0);
}

static void damage_to_any_byte_is_named_and_left_as_it_is(void **state) {
    const char *directory = test_path(*state, "state");
    const char *path = test_path(*state, "state/journal");
    take_steps(directory, &(int){0});
    g_autofree char *text = g_strdup(test_read(*state, path));
    unsigned line = 1;
    for (char *c = text; c[1]; line += *c++ == '\n') {
        *c ^= 0x40;
        put(path, text);
        g_autofree char *place = g_strdup_printf("journal:%u: ", line);
        expect_refusal(directory, place);
        assert_string_equal(test_read(*state, path), text);
        *c ^= 0x40;
    }
    assert_int_equal(line, 5);

    text[strlen(text) - 1] = '\0';
    put(path, text);
    g_autofree char *warning = NULL;
    gp_journal_free(gp_journal_open(directory, &warning, NULL));
    ASSERT_CONTAINS(warning, "journal:5: warning: this line is unfinished");
    assert_int_equal(step_on_disk(directory), STEPS - 1);
    text[30] = '\0';
    put(path, text);
    expect_refusal(directory, "cut short");
    put(path, "");
    expect_refusal(directory, "damaged");
    put(path, "gpuplug-state 2\n");
    expect_refusal(directory, "state format 2 needs a newer gpuplug");
    assert_int_equal(remove(path), 0);
    expect_refusal(directory, "this file is missing");
}

static void a_directory_is_private_and_has_one_user(void **state) {
    const char *directory = test_path(*state, "state");
    gp_journal *first = open_quietly(directory, NULL);
    expect_refusal(directory, "in use");
    gp_journal_free(first);
    struct stat status;
    assert_int_equal(stat(directory, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0700);
    assert_int_equal(chmod(directory, 0770), 0);
    expect_refusal(directory, "others can write");
    assert_int_equal(chmod(directory, 0755), 0);
    assert_int_equal(step_on_disk(directory), 0);
    assert_int_equal(chmod(test_path(*state, "state/journal"), 0606), 0);
    expect_refusal(directory, "others can write");
    expect_refusal(test_write(*state, "file", ""), "cannot use it as the state directory");
}

static void any_text_is_stored_exactly(G_GNUC_UNUSED void **state) {
    const char *const texts[] = {"",         "caf\xC3\xA9", "caf\xE9", "\xF4\x8F\xBD\x81",
                                 "\xF4\x8F", "\xED\xA0\x80"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        json_auto_t *object = json_pack("{so}", "text", gp_json_encode(texts[i]));
        g_autofree char *back = gp_json_decode_at(object, "text");
        assert_string_equal(back, texts[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_WITHOUT_RUNTIME(a_kill_at_any_point_leaves_the_old_state_or_the_new),
        TEST_WITHOUT_RUNTIME(a_full_disk_at_any_point_fails_the_change_and_loses_nothing),
        TEST_WITHOUT_RUNTIME(damage_to_any_byte_is_named_and_left_as_it_is),
        TEST_WITHOUT_RUNTIME(a_directory_is_private_and_has_one_user),
        cmocka_unit_test(any_text_is_stored_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
