#include "base/path.h"

#include <glib.h>
#include <string.h>

gp_path_kind gp_path_kind_of(const char *path) {
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return GP_PATH_DIRECTORY;
    return g_regex_match_simple("\\.ya?ml\\z", path, G_REGEX_CASELESS | G_REGEX_RAW, 0)
               ? GP_PATH_MANIFEST
               : GP_PATH_PLUGIN;
}

char *gp_stem(const char *path) {
    char *stem = g_path_get_basename(path);
    char *dot = strrchr(stem, '.');
    if (dot && dot != stem)
        *dot = '\0';
    return stem;
}
