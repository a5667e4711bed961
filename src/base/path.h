// What a path that is given for loading stands for.
#ifndef GP_BASE_PATH_H
#define GP_BASE_PATH_H

typedef enum gp_path_kind { GP_PATH_PLUGIN, GP_PATH_DIRECTORY, GP_PATH_MANIFEST } gp_path_kind;

// A directory if there is one; otherwise its name decides, whether or not the file exists.
gp_path_kind gp_path_kind_of(const char *path);

// A file's name without its directory and its last extension. The caller frees it.
char *gp_stem(const char *path);

#endif
