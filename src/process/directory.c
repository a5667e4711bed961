#include "process/directory.h"

#include "base/descriptor.h"
#include "base/error.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define NAME(random) "gpuplug-" random ".scratch"

static int open_directory(const char *path) {
    return GP_OPEN(open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

// Another program's sweep may take a directory that is made and not yet locked. Where the file
// system has no locks, no sweep can.
static gboolean claim(int fd, const char *path) {
    return (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) && access(path, F_OK) == 0;
}

char *gp_directory_make(int *lock, GError **error) {
    for (;;) {
        g_autofree char *path = gp_absolute_path(NAME("XXXXXX"), g_get_tmp_dir());
        if (!g_mkdtemp(path)) {
            gp_fail(error, PLUGIN_ERROR_SYSTEM, "cannot make a directory in %s: %s; check TMPDIR",
                    g_get_tmp_dir(), g_strerror(errno));
            return NULL;
        }
        *lock = open_directory(path);
        if (*lock < 0 && errno != ENOENT) {
            gp_fail_errno(error, errno, "cannot open %s", path);
            rmdir(path);
            return NULL;
        }
        if (*lock >= 0 && claim(*lock, path))
            return g_steal_pointer(&path);
        gp_close(*lock);
    }
}

static void remove_unless_locked(const char *path) {
    const int fd = open_directory(path);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
        gp_remove_tree(path);
    gp_close(fd);
}

void gp_directory_sweep(void) {
    enum { TWIN_SECONDS = 3600 }; // far longer than one takes to load
    g_autoptr(GDir) listing = g_dir_open(g_get_tmp_dir(), 0, NULL);
    for (const char *name = NULL; listing && (name = g_dir_read_name(listing));) {
        const gboolean twin = fnmatch("gpuplug-twin-[0-9]*-??????", name, 0) == 0;
        if (!twin && fnmatch(NAME("??????"), name, 0) != 0)
            continue;
        g_autofree char *path = g_build_filename(g_get_tmp_dir(), name, NULL);
        struct stat status;
        if (lstat(path, &status) != 0 || status.st_uid != geteuid())
            continue;
        if (!twin)
            remove_unless_locked(path);
        else if (time(NULL) - status.st_mtime > TWIN_SECONDS)
            unlink(path);
    }
}
