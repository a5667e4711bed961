#include "process/helper.h"

#include "base/file.h"
#include "base/thread.h"
#include "process/process.h"
#include "process/wire.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

// PR_SET_PDEATHSIG would fire when the starting *thread* ends. The socket closes with the program,
// unless a child that it forked holds a copy, which the test of the parent covers.
static void *leave_with_parent(void *directory) {
    enum { PARENT_POLL_MS = 500 };
    struct ucred parent = {0};
    socklen_t size = sizeof parent;
    getsockopt(GP_WIRE_FD, SOL_SOCKET, SO_PEERCRED, &parent, &size);
    const pid_t first = parent.pid == getpid() || parent.pid <= 0 ? getppid() : parent.pid;
    struct pollfd hung_up = {.fd = GP_WIRE_FD, .events = POLLRDHUP};
    while (poll(&hung_up, 1, PARENT_POLL_MS) <= 0 && getppid() == first)
        continue;
    gp_remove_tree(directory);
    kill(0, SIGKILL);
    return NULL;
}

void gp_helper_settle_in(int argc, char **argv) {
    if (argc != 2 || getsid(0) != getpid() || fcntl(GP_WIRE_FD, F_SETFD, FD_CLOEXEC) != 0 ||
        chdir(argv[1]) != 0) {
        g_printerr("%s is started by the gpuplug library, not by hand\n", argv[0]);
        exit(2);
    }

    g_setenv("TMPDIR", argv[1], TRUE);
    g_thread_unref(gp_thread_new("watchdog", leave_with_parent, argv[1]));
}

char *gp_helper_take_output(void) {
    (void)fflush(NULL);
    char *output = gp_process_read_log("log");
    if (*output && ftruncate(STDOUT_FILENO, 0) != 0)
        g_printerr("cannot empty the log\n");
    return output;
}
