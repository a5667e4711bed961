#include "worker/scratch.h"

#include "base/containers.h"
#include "worker/embedded.h"

#include <sys/stat.h>
#include <unistd.h>

gboolean gp_write_scratch(const char *path, const char *text, GError **error) {
    g_autofree char *parent = g_path_get_dirname(path);
    g_mkdir_with_parents(parent, 0700);
    unlink(path); // some versions of GLib do not truncate a file that they write over
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, error);
}

// It changes when a file goes from any of the directories, which are far fewer than the files. It
// is 0 while one has changed so lately that a second change might get the same date.
static guint64 stamp_directories(void) {
    const gint64 settled = g_get_real_time() - 50 * G_TIME_SPAN_MILLISECOND;
    static GHashTable *directories;
    if (!directories) {
        directories = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        for (const gp_embedded_file *file = gp_embedded_files; file->path; file++) {
            g_autofree char *path = g_build_filename(GP_EMBEDDED_DIRECTORY, file->path, NULL);
            g_hash_table_add(directories, g_path_get_dirname(path));
        }
    }
    guint64 stamp = 1;
    GP_EACH_VALUE(const char, directory, directories) {
        struct stat status;
        if (stat(directory, &status) != 0)
            return 0;
        const gint64 changed =
            status.st_ctim.tv_sec * G_USEC_PER_SEC + status.st_ctim.tv_nsec / 1000;
        if (changed > settled)
            return 0;
        stamp = 31 * stamp + (guint64)changed;
    }
    return stamp;
}

static guint64 unpacked; // the stamp when all the files were last known to be there

gboolean gp_unpack_embedded(GError **error) {
    const guint64 stamp = stamp_directories();
    if (stamp && stamp == unpacked)
        return TRUE;
    for (const gp_embedded_file *file = gp_embedded_files; file->path; file++) {
        g_autofree char *path = g_build_filename(GP_EMBEDDED_DIRECTORY, file->path, NULL);
        if (access(path, R_OK) != 0 && !gp_write_scratch(path, file->text, error))
            return FALSE;
    }
    unpacked = stamp;
    return TRUE;
}

gboolean gp_embedded_intact(void) {
    if (unpacked && unpacked == stamp_directories())
        return TRUE;
    for (const gp_embedded_file *file = gp_embedded_files; file->path; file++) {
        g_autofree char *path = g_build_filename(GP_EMBEDDED_DIRECTORY, file->path, NULL);
        if (access(path, R_OK) != 0)
            return FALSE;
    }
    return TRUE;
}
