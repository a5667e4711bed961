#include "catalog/listing.h"

#include "base/containers.h"
#include "base/error.h"

#include <dirent.h>
#include <errno.h>

gboolean gp_is_plugin_name(const char *name) {
    return name[0] != '.' && name[0] != '#' && g_str_has_suffix(name, ".cu");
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
    gp_strings_sort(paths);
    return g_steal_pointer(&paths);
}
