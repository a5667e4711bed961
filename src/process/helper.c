#include "process/helper.h"

#include "base/file.h"
#include "base/thread.h"
#include "process/directory.h"
#include "process/process.h"
#include "process/wire.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sysexits.h>
#include <unistd.h>

static const char *directory;
static guint64 current_request;

G_GNUC_NORETURN static void clean_up_and_exit(void) {
    gp_remove_tree(directory);
    kill(0, SIGKILL);
    _exit(1);
}

// PR_SET_PDEATHSIG would fire when the starting *thread* ends. The socket closes with the program,
// unless a child that skipped the fork handlers holds a copy, which the test of the parent covers.
static void *exit_with_parent(G_GNUC_UNUSED void *unused) {
    enum { PARENT_POLL_MS = 500 };
    struct ucred parent = {0};
    socklen_t size = sizeof parent;
    getsockopt(GP_WIRE_FD, SOL_SOCKET, SO_PEERCRED, &parent, &size);
    const pid_t first = parent.pid == getpid() || parent.pid <= 0 ? getppid() : parent.pid;
    struct pollfd hung_up = {.fd = GP_WIRE_FD, .events = POLLRDHUP};
    while (poll(&hung_up, 1, PARENT_POLL_MS) <= 0 && getppid() == first)
        continue;
    clean_up_and_exit();
}

void gp_helper_init(int argc, char **argv) {
    if (argc != 2 || getsid(0) != getpid() || fcntl(GP_WIRE_FD, F_SETFD, FD_CLOEXEC) != 0 ||
        fcntl(GP_DIRECTORY_FD, F_SETFD, FD_CLOEXEC) != 0 || fchdir(GP_DIRECTORY_FD) != 0) {
        g_printerr("%s is started by the gpuplug library, not by hand\n", argv[0]);
        exit(2);
    }

    directory = argv[1];
    g_setenv("TMPDIR", directory, TRUE);
    g_autoptr(GError) error = NULL;
    GThread *watchdog = gp_thread_new("watchdog", exit_with_parent, NULL, &error);
    if (!watchdog) {
        g_printerr("%s\n", error->message);
        exit(EX_OSERR);
    }
    g_thread_unref(watchdog);
}

GVariant *gp_helper_receive(void) {
    GVariant *request = gp_wire_receive(GP_WIRE_FD, &current_request);
    if (!request)
        clean_up_and_exit();
    return request;
}

void gp_helper_reply(GVariant *reply) {
    gp_wire_send(GP_WIRE_FD, current_request, reply);
}

char *gp_helper_take_output(void) {
    (void)fflush(NULL);
    char *output = gp_process_read_log(STDOUT_FILENO);
    if (*output && ftruncate(STDOUT_FILENO, 0) != 0)
        g_printerr("cannot empty the log\n");
    return output;
}
