#include "catalog/listing.h"

#include "base/containers.h"
#include "base/error.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>

gboolean gp_is_plugin_name(const char *name) {
    return name[0] != '.' && name[0] != '#' &&
           (g_str_has_suffix(name, ".cu") || g_str_has_suffix(name, ".ptx") ||
            g_str_has_suffix(name, ".o") || g_str_has_suffix(name, ".fatbin"));
}

// "a.o" and "a.cu.o" beside "a.cu" are what a build has left there.
static void drop_built_files(GPtrArray *paths) {
    g_autoptr(GHashTable) all = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < paths->len; i++)
        g_hash_table_add(all, g_strdup(paths->pdata[i]));
    for (guint i = paths->len; i > 0; i--) {
        const char *path = paths->pdata[i - 1];
        g_autofree char *stem = g_strndup(path, (size_t)(strrchr(path, '.') - path));
        g_autofree char *source =
            g_strconcat(stem, g_str_has_suffix(stem, ".cu") ? "" : ".cu", NULL);
        if (!g_str_has_suffix(path, ".cu") && g_hash_table_contains(all, source))
            g_ptr_array_remove_index_fast(paths, i - 1);
    }
}

GPtrArray *gp_list_plugins(const char *directory, GError **error) {
    g_autoptr(GPtrArray) paths = gp_strings_new();
    DIR *stream = opendir(directory);
    while (stream) {
        errno = 0;
        const struct dirent *entry = readdir(stream);
        if (!entry)
            break;
        if (gp_is_plugin_name(entry->d_name))
            g_ptr_array_add(paths, g_build_filename(directory, entry->d_name, NULL));
    }
    // A listing that broke off must not pass for files that were removed, and GDir cannot tell.
    const int failure = errno;
    if (stream)
        closedir(stream);
    if (failure) {
        gp_fail_errno_in(error, failure, directory, "cannot list it");
        return NULL;
    }
    drop_built_files(paths);
    gp_strings_sort(paths);
    return g_steal_pointer(&paths);
}
