#include "command.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATIENCE (120 * G_TIME_SPAN_SECOND)

static const char *keep(test_fixture *fixture, char *text) {
    g_ptr_array_add(fixture->strings, text);
    return text;
}

static const char *contents(test_fixture *fixture, const char *path) {
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? test_read(fixture, path) : "";
}

// Hidden, so that it is no concern of a watched directory.
static const char *new_name(test_fixture *fixture) {
    return keep(fixture, g_strdup_printf(".streams/%u", fixture->strings->len));
}

static void die_with_parent(G_GNUC_UNUSED void *unused) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

command_process command_start(test_fixture *fixture, const char *input, command_process paths,
                              const char *const *arguments) {
    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    g_ptr_array_add(argv, (char *)test_build_path("src", "gpuplug"));
    for (; *arguments; arguments++)
        g_ptr_array_add(argv, (char *)*arguments);
    g_ptr_array_add(argv, NULL);

    command_process process = paths;
    if (!process.out_path)
        process.out_path = test_write(fixture, new_name(fixture), "");
    if (!process.err_path)
        process.err_path = test_write(fixture, new_name(fixture), "");
    const int in = open(test_write(fixture, new_name(fixture), input), O_RDONLY | O_CLOEXEC);
    const int out = open(process.out_path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    const int err = open(process.err_path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    assert_true(in >= 0 && out >= 0 && err >= 0);
    assert_true(g_spawn_async_with_fds(fixture->directory, (char **)argv->pdata, NULL,
                                       G_SPAWN_DO_NOT_REAP_CHILD, die_with_parent, NULL,
                                       &process.pid, in, out, err, NULL));
    close(in);
    close(out);
    close(err);
    return process;
}

command_result command_finish(test_fixture *fixture, command_process process) {
    const gint64 deadline = g_get_monotonic_time() + PATIENCE;
    int status = 0;
    while (waitpid(process.pid, &status, WNOHANG) == 0) {
        if (g_get_monotonic_time() > deadline)
            kill(process.pid, SIGKILL);
        g_usleep(2 * G_TIME_SPAN_MILLISECOND);
    }
    return (command_result){WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                            contents(fixture, process.out_path),
                            contents(fixture, process.err_path)};
}

void command_await(test_fixture *fixture, command_process process, const char *words) {
    const gint64 deadline = g_get_monotonic_time() + PATIENCE;
    while (!strstr(contents(fixture, process.err_path), words)) {
        if (g_get_monotonic_time() > deadline || waitpid(process.pid, NULL, WNOHANG) != 0)
            fail_msg("\"%s\" never came in:\n%s", words, contents(fixture, process.err_path));
        g_usleep(10 * G_TIME_SPAN_MILLISECOND);
    }
}

command_result command_expect(test_fixture *fixture, int status, const char *input,
                              const char *const *arguments) {
    const command_result result =
        command_finish(fixture, command_start(fixture, input, (command_process){0}, arguments));
    if (result.status != status)
        fail_msg("gpuplug %s\nexited with %d, not %d:\n%s%s",
                 keep(fixture, g_strjoinv(" ", (char **)arguments)), result.status, status,
                 result.err, result.out);
    return result;
}

json_t *command_json(command_result result) {
    json_t *reply = json_loads(result.out, 0, NULL);
    if (!reply)
        fail_msg("this is not JSON:\n%s", result.out);
    assert_string_equal(strchr(result.out, '\n'), "\n");
    return reply;
}
