// What the machine offers, and the disk cache. These need no runtime. The rules in plugin.h apply.
#ifndef GPUPLUG_SYSTEM_H
#define GPUPLUG_SYSTEM_H

#include <gpuplug/error.h>

// Each `..._problem` is NULL if that part is usable, and otherwise says what to do about it.
typedef struct plugin_system {
    const char *driver_problem;
    unsigned driver_version; // the newest CUDA that it runs, as 13000 for 13.0; 0 if there is none
    const plugin_pair *gpus; // {name, architecture} by ordinal; ends at a NULL name, never NULL

    const char *toolkit_problem;
    unsigned toolkit_version; // in the same form
    const char *toolkit_path; // its headers; NULL with a problem
    const char *worker_path;  // NULL if it was not found

    const char *host_compiler_problem;
    const char *host_compiler; // what builds CPU twins; NULL with a problem

    const char *nvcc_path; // NULL if the toolkit has none
} plugin_system;

typedef struct plugin_cache_info {
    const char *directory; // "" if the cache is turned off
    const char *problem;   // NULL if it is usable
    size_t entries;
    size_t bytes; // of all entries together
} plugin_cache_info;

// The library's version, such as "1.0.0". Static.
PLUGIN_API const char *plugin_version(void);

// Looks for the driver and the compilers. It creates no context. The caller frees the result.
PLUGIN_API plugin_system *plugin_system_inspect(void);

// Accepts NULL.
PLUGIN_API void plugin_system_free(plugin_system *system);

// Measures the cache in `directory`, or the default one for NULL. The caller frees the result.
PLUGIN_API plugin_cache_info *plugin_cache_inspect(const char *directory);

// Accepts NULL.
PLUGIN_API void plugin_cache_info_free(plugin_cache_info *info);

// Removes the cache's entries, and nothing else. Safe while other processes use it.
PLUGIN_API plugin_status plugin_cache_clear(const char *directory, plugin_error **error);

#endif
