#include "base/path.h"

#include <string.h>

gp_path_kind gp_path_kind_of(const char *path) {
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return GP_PATH_DIRECTORY;
    return g_regex_match_simple("\\.ya?ml\\z", path, G_REGEX_CASELESS | G_REGEX_RAW, 0)
               ? GP_PATH_MANIFEST
               : GP_PATH_PLUGIN;
}

gboolean gp_is_compiled(const char *path, gp_code_kind *kind) {
    static const struct {
        const char *extension;
        gp_code_kind kind;
    } compiled[] = {
        {".o", GP_CODE_OBJECT},    {".obj", GP_CODE_OBJECT}, {".fatbin", GP_CODE_FATBIN},
        {".cubin", GP_CODE_CUBIN}, {".ptx", GP_CODE_PTX},    {".ltoir", GP_CODE_LTO_IR},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(compiled); i++) {
        if (!g_str_has_suffix(path, compiled[i].extension))
            continue;
        if (kind)
            *kind = compiled[i].kind;
        return TRUE;
    }
    return FALSE;
}

char *gp_stem(const char *path) {
    char *stem = g_path_get_basename(path);
    char *dot = strrchr(stem, '.');
    if (dot && dot != stem)
        *dot = '\0';
    return stem;
}
