#include "base/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

// fork() takes this lock too, so a child inherits no descriptor of the library that is not listed.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GArray *listed; // of int
static unsigned reservations;
static gboolean is_placeholder[STDERR_FILENO + 1];

static void reserve(void) {
    reservations++;
    int fd = -1;
    while ((fd = open("/", O_PATH | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO)
        is_placeholder[fd] = TRUE;
    if (fd >= 0)
        close(fd);
}

static void close_placeholders(void) {
    for (int fd = 0; fd <= STDERR_FILENO; fd++) {
        // The program may have put a file of its own there meanwhile.
        if (is_placeholder[fd] && fcntl(fd, F_GETFL) == O_PATH)
            close(fd);
        is_placeholder[fd] = FALSE;
    }
}

static void take_lock(void) {
    pthread_mutex_lock(&lock);
}

static void release_lock(void) {
    pthread_mutex_unlock(&lock);
}

static void end_reservation_and_unlock(void) {
    const int number = errno;
    if (--reservations == 0)
        close_placeholders();
    release_lock();
    errno = number;
}

static void close_all_in_child(void) {
    for (guint i = 0; i < listed->len; i++)
        close(g_array_index(listed, int, i));
    g_array_set_size(listed, 0);
    reservations = 0;
    close_placeholders();
    release_lock();
}

__attribute__((constructor)) static void follow_forks(void) {
    listed = g_array_new(FALSE, FALSE, sizeof(int));
    pthread_atfork(take_lock, release_lock, close_all_in_child);
}

void gp_open_begin(void) {
    take_lock();
    reserve();
}

int gp_open_end(int fd) {
    if (fd >= 0)
        g_array_append_val(listed, fd);
    end_reservation_and_unlock();
    return fd;
}

gboolean gp_open_socket_pair(int ends[2]) {
    gp_open_begin();
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0)
        g_array_append_val(listed, ends[0]);
    else
        ends[0] = ends[1] = -1;
    return gp_open_end(ends[1]) >= 0;
}

void gp_close(int fd) {
    take_lock();
    for (guint i = 0; i < listed->len; i++) {
        if (g_array_index(listed, int, i) == fd) {
            g_array_remove_index_fast(listed, i);
            close(fd);
            break;
        }
    }
    release_lock();
}

pid_t gp_reservation_begin(void) {
    gp_open_begin();
    release_lock();
    return getpid();
}

void gp_reservation_end(const pid_t *process) {
    if (*process != getpid())
        return; // an event callback forked, which ended the child's reservations
    take_lock();
    end_reservation_and_unlock();
}
