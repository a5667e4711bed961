#include "worker/scratch.h"

#include "worker/embedded.h"

#include <unistd.h>

gboolean gp_write_scratch(const char *path, const char *text, GError **error) {
    g_autofree char *parent = g_path_get_dirname(path);
    g_mkdir_with_parents(parent, 0700);
    unlink(path); // some versions of GLib do not truncate a file that they write over
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, error);
}

gboolean gp_unpack_embedded(GError **error) {
    for (const gp_embedded_file *file = gp_embedded_files; file->path; file++) {
        g_autofree char *path = g_build_filename(GP_EMBEDDED_DIRECTORY, file->path, NULL);
        if (access(path, R_OK) != 0 && !gp_write_scratch(path, file->text, error))
            return FALSE;
    }
    return TRUE;
}

gboolean gp_embedded_intact(void) {
    for (const gp_embedded_file *file = gp_embedded_files; file->path; file++) {
        g_autofree char *path = g_build_filename(GP_EMBEDDED_DIRECTORY, file->path, NULL);
        if (access(path, R_OK) != 0)
            return FALSE;
    }
    return TRUE;
}
