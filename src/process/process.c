#include "process/process.h"

#include "base/descriptor.h"
#include "base/error.h"
#include "base/file.h"
#include "base/thread.h"
#include "process/directory.h"
#include "process/wire.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

enum { LOG_BYTES = 1 << 20, POLL_MS = 50 };

struct gp_process {
    pid_t pid;   // 0 once it has been reaped
    pid_t owner; // a child of it must leave the helper alone
    int socket;
    guint64 requests;
    char *directory;
    char *log;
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
static int spawn(gp_process *process, char *path, int socket, int lock, int log) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, log, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, log, STDERR_FILENO);
    // The lock goes by way of descriptor 0, since it and the socket may have each other's numbers.
    posix_spawn_file_actions_adddup2(&actions, lock, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, socket, GP_WIRE_FD);
    posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, GP_DIRECTORY_FD);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);

    // The other descriptors are closed before the helper starts, and not by it: compute-sanitizer
    // opens its own in each child as that starts.
    posix_spawn_file_actions_addclosefrom_np(&actions, GP_DIRECTORY_FD + 1);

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

    // A compile or a link touches its memory once, so page faults take a tenth of its time unless
    // the allocator takes even large blocks from a heap of huge pages.
    g_auto(GStrv) environment =
        g_environ_setenv(g_get_environ(), "GLIBC_TUNABLES",
                         "glibc.malloc.top_pad=16777216:glibc.malloc.hugetlb=1:"
                         "glibc.malloc.mmap_threshold=33554432",
                         FALSE);
    // A helper's ranges are not the program's, and compute-sanitizer's library for them would wait
    // for ever in a process that the tool does not follow.
    environment = g_environ_unsetenv(environment, "NVTX_INJECTION64_PATH");
    char *const argv[] = {path, process->directory, NULL};
    const int result = posix_spawn(&process->pid, path, &actions, &attributes, argv, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return result;
}

// Returns 0 or an errno.
static int connect_and_spawn(gp_process *process, char *path, int lock) {
    int ends[2];
    if (!gp_open_socket_pair(ends))
        return errno;
    process->socket = ends[0];
    const int log = GP_OPEN(open(process->log, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
    const int failure = log < 0 ? errno : spawn(process, path, ends[1], lock, log);
    gp_close(log);
    gp_close(ends[1]);
    return failure;
}

gp_process *gp_process_start(const char *name, GError **error) {
    g_autofree char *path = gp_process_locate(name, error);
    int lock = -1;
    char *directory = path ? gp_directory_make(&lock, error) : NULL;
    if (!directory)
        return NULL;
    g_autoptr(gp_process) process = g_new(gp_process, 1);
    *process = (gp_process){.owner = getpid(),
                            .socket = -1,
                            .directory = directory,
                            .log = g_build_filename(directory, "log", NULL)};
    const int failure = connect_and_spawn(process, path, lock);
    gp_close(lock);
    if (failure) {
        const gboolean shortage =
            failure == EAGAIN || failure == ENOMEM || failure == EMFILE || failure == ENFILE;
        gp_fail(error, shortage ? PLUGIN_ERROR_SYSTEM : PLUGIN_ERROR_TOOLCHAIN,
                "cannot start %s: %s", path, g_strerror(failure));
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
    if (process->owner == getpid()) {
        reap(process);
        gp_close(process->socket);
        gp_remove_tree(process->directory);
    }
    g_free(process->log);
    g_free(process->directory);
    g_free(process);
}

gboolean gp_process_has_files(const gp_process *process) {
    return access(process->log, F_OK) == 0;
}

gboolean gp_process_alive(const gp_process *process) {
    struct pollfd hung_up = {.fd = process->socket, .events = POLLRDHUP};
    return process->pid > 0 && process->owner == getpid() && poll(&hung_up, 1, 0) <= 0;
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

char *gp_process_read_log(int fd) {
    struct stat status;
    const size_t size = fstat(fd, &status) == 0 ? MIN((size_t)status.st_size, LOG_BYTES) : 0;
    g_autofree char *text = g_malloc0(size + 1);
    return pread(fd, text, size, 0) > 0 ? g_strstrip(gp_clean_text(text)) : g_strdup("");
}

char *gp_describe_ending(int status) {
    return WIFSIGNALED(status) ? g_strdup_printf("died (%s)", g_strsignal(WTERMSIG(status)))
                               : g_strdup_printf("exited with status %d", WEXITSTATUS(status));
}

static void describe_death(gp_process *process, GError **error) {
    const int status = reap(process);
    const int log = GP_OPEN(open(process->log, O_RDONLY | O_CLOEXEC));
    g_autofree char *output = g_strdelimit(gp_process_read_log(log), "\n", ' ');
    gp_close(log);
    g_autofree char *how = gp_describe_ending(status);
    const gboolean shortage = WIFEXITED(status) && WEXITSTATUS(status) == EX_OSERR;
    gp_fail(error, shortage ? PLUGIN_ERROR_SYSTEM : PLUGIN_ERROR_TOOLCHAIN, "%s%s%.2000s", how,
            *output ? ": " : "", output);
}

GVariant *gp_process_call(gp_process *process, GVariant *request, size_t milliseconds, size_t bytes,
                          GError **error) {
    const guint64 asked = request ? ++process->requests : 0;
    guint64 answered = 0;
    g_autoptr(GVariant) reply = NULL;
    if (!request || gp_wire_send(process->socket, asked, request)) {
        if (!await_reply(process, milliseconds, bytes, error)) {
            reap(process);
            return NULL;
        }
        reply = gp_wire_receive(process->socket, &answered);
    }
    if (!reply) {
        describe_death(process, error);
    } else if (answered != asked) {
        reap(process);
        gp_fail(error, PLUGIN_ERROR_TOOLCHAIN, "answered another request than the one it was sent");
        return NULL;
    }
    return g_steal_pointer(&reply);
}
