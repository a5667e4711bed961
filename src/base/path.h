// What a path that is given for loading stands for.
#ifndef GP_BASE_PATH_H
#define GP_BASE_PATH_H

#include <glib.h>

typedef enum gp_path_kind { GP_PATH_PLUGIN, GP_PATH_DIRECTORY, GP_PATH_MANIFEST } gp_path_kind;

// A directory if there is one; otherwise its name decides, whether or not the file exists.
gp_path_kind gp_path_kind_of(const char *path);

// The forms of compiled code that the linker takes.
typedef enum gp_code_kind {
    GP_CODE_CUBIN,
    GP_CODE_PTX,
    GP_CODE_LTO_IR,
    GP_CODE_FATBIN,
    GP_CODE_OBJECT,
} gp_code_kind;

// Whether a file's name is that of compiled code. `kind` may be NULL.
gboolean gp_is_compiled(const char *path, gp_code_kind *kind);

// A file's name without its directory and its last extension. The caller frees it.
char *gp_stem(const char *path);

#endif
