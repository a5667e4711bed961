// The control socket's file, and its threads: one that accepts, and one for each client, so that
// neither a long load nor a slow client keeps another from being answered.
#include <gpuplug/control.h>
#include <gpuplug/slot.h>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/file.h"
#include "base/fork.h"
#include "base/thread.h"
#include "control/address.h"
#include "control/connection.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_CLIENTS = 32, PATIENCE_MS = 30000, ACCEPT_RETRY_MS = 100 };

typedef struct client {
    gp_connection connection;
    GThread *thread; // NULL for a free place
    int finished;    // atomic
} client;

struct plugin_control {
    plugin_runtime *runtime;
    unsigned fork_depth;
    int listener;
    int stop_fd;
    char *path;       // absolute, as the program may change directory; NULL until the file is made
    struct stat file; // to tell it from one that has since taken its place
    GThread *acceptor;
    client clients[MOST_CLIENTS]; // the acceptor's own
};

static void *serve_client(void *data) {
    client *self = data;
    gp_connection_serve(&self->connection);
    // In this order, a client that sees the end of its connection finds its place free.
    g_atomic_int_set(&self->finished, TRUE);
    gp_close(self->connection.fd);
    return NULL;
}

// Joins the threads that have finished, and returns a free place or NULL.
static client *reap_clients(plugin_control *control) {
    client *place = NULL;
    for (client *c = control->clients; c < control->clients + MOST_CLIENTS; c++) {
        if (c->thread && g_atomic_int_get(&c->finished))
            g_thread_join(g_steal_pointer(&c->thread));
        if (!c->thread)
            place = c;
    }
    return place;
}

static gboolean is_owner(int fd) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

static gboolean start_client(plugin_control *control, int fd) {
    client *place = reap_clients(control);
    if (!place)
        return FALSE;
    *place = (client){.connection = {control->runtime, fd, control->stop_fd, PATIENCE_MS}};
    place->thread = gp_thread_new("gpuplug-client", serve_client, place, NULL);
    return place->thread != NULL;
}

static void admit(plugin_control *control, int fd) {
    if (!is_owner(fd))
        gp_connection_refuse(fd, PLUGIN_ERROR_SYSTEM,
                             "only the user who runs the program may control it");
    else if (start_client(control, fd))
        return;
    else
        gp_connection_refuse(fd, PLUGIN_ERROR_BUSY,
                             "too many clients are connected; try again later");
    gp_close(fd);
}

static void *accept_clients(void *data) {
    plugin_control *control = data;
    struct pollfd fds[] = {{.fd = control->stop_fd, .events = POLLIN},
                           {.fd = control->listener, .events = POLLIN}};
    while (poll(fds, G_N_ELEMENTS(fds), -1) < 0 || !fds[0].revents) {
        const int fd =
            GP_OPEN(accept4(control->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK));
        if (fd >= 0)
            admit(control, fd);
        else if (errno != EAGAIN) // out of descriptors, say: the listener would stay readable
            poll(fds, 1, ACCEPT_RETRY_MS);
    }
    for (client *c = control->clients; c < control->clients + MOST_CLIENTS; c++) {
        if (c->thread)
            g_thread_join(c->thread);
    }
    return NULL;
}

static int new_socket(void) {
    return GP_OPEN(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
}

// Removes a socket that nothing listens on, and refuses any other file.
static gboolean clear_place(const struct sockaddr_un *address, GError **error) {
    const char *path = address->sun_path;
    struct stat file;
    if (lstat(path, &file) != 0)
        return TRUE;
    if (!S_ISSOCK(file.st_mode))
        return gp_fail(error, PLUGIN_ERROR_CONFLICT,
                       "%s exists and is not a socket; remove it or choose another path", path);
    const int probe = new_socket();
    if (probe < 0)
        return gp_fail_errno(error, errno, "cannot make a socket");
    const int outcome =
        connect(probe, (const struct sockaddr *)address, sizeof *address) == 0 ? 0 : errno;
    gp_close(probe);
    if (outcome == 0 || outcome == EAGAIN)
        return gp_fail(error, PLUGIN_ERROR_CONFLICT, "a program is already listening on %s", path);
    if (outcome != ECONNREFUSED)
        return gp_fail_errno(error, outcome, "cannot tell whether %s is in use", path);
    return unlink(path) == 0 || gp_fail_errno(error, errno, "cannot replace %s", path);
}

static gboolean listen_at(plugin_control *control, const char *path, GError **error) {
    struct sockaddr_un address;
    g_autofree char *problem = gp_socket_address(path, &address);
    if (problem)
        return gp_fail(error, PLUGIN_ERROR_ARGUMENT, "%s", problem);
    if (!clear_place(&address, error))
        return FALSE;
    // Linux gives the file the mode that the socket has when it is bound, so it is never open to
    // others, and the process's umask need not change.
    control->listener = new_socket();
    if (control->listener < 0 || fchmod(control->listener, S_IRUSR | S_IWUSR) != 0 ||
        bind(control->listener, (const struct sockaddr *)&address, sizeof address) != 0 ||
        listen(control->listener, SOMAXCONN) != 0 || lstat(path, &control->file) != 0)
        return gp_fail_errno(error, errno, "cannot listen on %s", path);
    control->path = gp_absolute_path(path, NULL);
    return TRUE;
}

static gboolean start_acceptor(plugin_control *control, GError **error) {
    control->stop_fd = GP_OPEN(eventfd(0, EFD_CLOEXEC));
    if (control->stop_fd < 0)
        return gp_fail_errno(error, errno, "cannot make an event descriptor");
    control->acceptor = gp_thread_new("gpuplug-control", accept_clients, control, error);
    return control->acceptor != NULL;
}

plugin_status plugin_control_open(plugin_runtime *runtime, const char *path,
                                  plugin_control **control, plugin_error **error) {
    GP_REQUIRE(runtime && path && control, error);
    // A look-up can fail for its arguments only if the runtime is an inherited one.
    if (plugin_lookup(runtime, "", &(plugin_slot){0}, NULL) == PLUGIN_ERROR_ARGUMENT)
        return gp_refuse_inherited(error);
    *control = g_new(plugin_control, 1);
    **control = (plugin_control){
        .runtime = runtime, .fork_depth = gp_fork_stamp(), .listener = -1, .stop_fd = -1};
    GError *failure = NULL;
    if (!listen_at(*control, path, &failure) || !start_acceptor(*control, &failure))
        g_clear_pointer(control, plugin_control_close);
    return gp_finish(failure, error);
}

void plugin_control_close(plugin_control *control) {
    if (!control || control->fork_depth != gp_fork_depth)
        return;
    struct stat now;
    if (control->path && lstat(control->path, &now) == 0 && now.st_dev == control->file.st_dev &&
        now.st_ino == control->file.st_ino)
        unlink(control->path);
    if (control->acceptor) {
        eventfd_write(control->stop_fd, 1);
        g_thread_join(control->acceptor);
    }
    gp_close(control->listener);
    gp_close(control->stop_fd);
    g_free(control->path);
    g_free(control);
}
