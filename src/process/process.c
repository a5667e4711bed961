#include "process/process.h"

#include "base/error.h"
#include "base/file.h"
#include "base/thread.h"
#include "process/wire.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LOG_BYTES = 1 << 20, POLL_MS = 50 };

struct gp_process {
    pid_t pid; // 0 once it has been reaped
    int socket;
    char *directory;
};

static char library_directory[PATH_MAX];

// The loader's name for the library may be relative, so it is resolved before the program can
// change its working directory.
__attribute__((constructor)) static void find_library(void) {
    Dl_info library;
    if (dladdr(library_directory, &library) && realpath(library.dli_fname, library_directory))
        *strrchr(library_directory, '/') = '\0';
}

char *gp_process_locate(const char *name, GError **error) {
    const char *chosen = g_getenv("GPUPLUG_PROGRAM_DIR");
    const char *directory = chosen ? chosen : library_directory;
    const char *const places[] = {"gpuplug", ""};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path = g_build_filename(directory, places[i], name, NULL);
        if (access(path, X_OK) == 0)
            return gp_absolute_path(path, NULL);
    }
    gp_fail(error, PLUGIN_ERROR_TOOLCHAIN,
            "%s is neither in %s nor in gpuplug/ there; install gpuplug again, or set "
            "GPUPLUG_PROGRAM_DIR",
            name, directory);
    return NULL;
}

// posix_spawn() neither copies a large program's page tables nor runs its fork handlers.
static int spawn(gp_process *process, char *path, int socket) {
    g_autofree char *log = g_build_filename(process->directory, "log", NULL);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, socket, GP_WIRE_FD);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log, O_WRONLY | O_CREAT | O_APPEND,
                                     0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);

    // Not later: compute-sanitizer opens descriptors of its own in each child as that starts.
    posix_spawn_file_actions_addclosefrom_np(&actions, GP_WIRE_FD + 1);

    sigset_t none;
    sigset_t all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    // A compile touches its memory once, so page faults take a tenth of its time without these.
    g_auto(GStrv) environment =
        g_environ_setenv(g_get_environ(), "GLIBC_TUNABLES",
                         "glibc.malloc.top_pad=16777216:glibc.malloc.hugetlb=1", FALSE);
    char *const argv[] = {path, process->directory, NULL};
    const int result = posix_spawn(&process->pid, path, &actions, &attributes, argv, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return result;
}

gp_process *gp_process_start(const char *name, GError **error) {
    g_autofree char *path = gp_process_locate(name, error);
    g_autofree char *directory = path ? g_dir_make_tmp("gpuplug-XXXXXX", error) : NULL;
    if (!directory)
        return NULL;
    g_autoptr(gp_process) process = g_new(gp_process, 1);
    *process = (gp_process){.socket = -1, .directory = gp_absolute_path(directory, NULL)};
    int ends[2];
    int failure = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? 0 : errno;
    if (!failure) {
        process->socket = ends[0];
        failure = spawn(process, path, ends[1]);
        close(ends[1]);
    }
    if (failure) {
        gp_fail(error, PLUGIN_ERROR_TOOLCHAIN, "cannot start %s: %s", path, g_strerror(failure));
        return NULL;
    }
    return g_steal_pointer(&process);
}

static int reap(gp_process *process) {
    int status = 0;
    if (process->pid > 0) {
        kill(-process->pid, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(process->pid, &status, 0));
    }
    process->pid = 0;
    return status;
}

void gp_process_free(gp_process *process) {
    if (!process)
        return;
    reap(process);
    if (process->socket >= 0)
        close(process->socket);
    gp_remove_tree(process->directory);
    g_free(process->directory);
    g_free(process);
}

gboolean gp_process_alive(const gp_process *process) {
    struct pollfd hung_up = {.fd = process->socket, .events = POLLRDHUP};
    return process->pid > 0 && poll(&hung_up, 1, 0) <= 0;
}

static size_t resident_bytes(pid_t pid) {
    g_autofree char *path = g_strdup_printf("/proc/%d/statm", (int)pid);
    g_autofree char *sizes = NULL;
    const char *resident =
        g_file_get_contents(path, &sizes, NULL, NULL) ? strchr(sizes, ' ') : NULL;
    return resident ? g_ascii_strtoull(resident, NULL, 10) * (size_t)getpagesize() : 0;
}

static gboolean await_reply(const gp_process *process, size_t milliseconds, size_t bytes,
                            GError **error) {
    const gint64 start = g_get_monotonic_time();
    struct pollfd reply = {.fd = process->socket, .events = POLLIN};
    while (poll(&reply, 1, (int)MIN(milliseconds, POLL_MS)) <= 0) {
        if (gp_ms_since(start) >= (double)milliseconds)
            return gp_fail(error, PLUGIN_ERROR_LIMIT, "took more than the time limit of %zu ms",
                           milliseconds);
        if (bytes && resident_bytes(process->pid) > bytes)
            return gp_fail(error, PLUGIN_ERROR_LIMIT,
                           "needed more than the memory limit of %zu bytes", bytes);
    }
    return TRUE;
}

char *gp_process_read_log(const char *path) {
    char *text = gp_read_text(path, LOG_BYTES, NULL);
    return text ? g_strstrip(text) : g_strdup("");
}

static void describe_death(gp_process *process, GError **error) {
    const int status = reap(process);
    g_autofree char *path = g_build_filename(process->directory, "log", NULL);
    g_autofree char *output = g_strdelimit(gp_process_read_log(path), "\n", ' ');
    g_autofree char *how = WIFSIGNALED(status)
                               ? g_strdup_printf("died (%s)", g_strsignal(WTERMSIG(status)))
                               : g_strdup_printf("exited with status %d", WEXITSTATUS(status));
    gp_fail(error, PLUGIN_ERROR_TOOLCHAIN, "%s%s%.2000s", how, *output ? ": " : "", output);
}

GVariant *gp_process_call(gp_process *process, GVariant *request, size_t milliseconds, size_t bytes,
                          GError **error) {
    GVariant *reply = NULL;
    if (!request || gp_wire_send(process->socket, request)) {
        if (!await_reply(process, milliseconds, bytes, error)) {
            reap(process);
            return NULL;
        }
        reply = gp_wire_receive(process->socket);
    }
    if (!reply)
        describe_death(process, error);
    return reply;
}
