#include "worker/tools.h"

#include "base/containers.h"
#include "process/wire.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

gp_worker_tools gp_tools;

// NVRTC opens this by its bare name, which the loader finds only if it has it already.
static void open_builtins(GVariant *toolkit) {
    const unsigned version = (unsigned)gp_get_number(toolkit, "version");
    g_autofree char *directory = g_path_get_dirname(gp_get_text(toolkit, "nvrtc"));
    g_autofree char *path = g_strdup_printf("%s/libnvrtc-builtins.so.%u.%u", directory,
                                            version / 1000, version % 1000 / 10);
    dlopen(path, RTLD_LAZY);
}

gboolean gp_tools_open(GVariant *toolkit) {
    gp_tools.toolkit = g_variant_ref(toolkit);
    gp_tools.includes = gp_get_texts(toolkit, "include");
    open_builtins(toolkit);
#define OPEN(key) ((library = dlopen(gp_get_text(toolkit, key), RTLD_LAZY)) != NULL)
#define FIND(name) &&(*(void **)&gp_tools.name = dlsym(library, #name))
    void *library = NULL;
    return OPEN("nvrtc") GP_NVRTC_FUNCTIONS(FIND) && OPEN("nvjitlink") GP_NVJITLINK_FUNCTIONS(FIND);
}

gboolean gp_is_toolkit_header(const char *path) {
    for (const char **directory = gp_tools.includes; *directory; directory++) {
        if (g_str_has_prefix(path, *directory) && path[strlen(*directory)] == '/')
            return TRUE;
    }
    return FALSE;
}

static void limit_memory(void *bytes) {
    const struct rlimit limit = {*(const rlim_t *)bytes, *(const rlim_t *)bytes};
    setrlimit(RLIMIT_DATA, &limit);
}

char *gp_run_compiler_program(GVariant *job, GPtrArray *command, int *status, GError **error) {
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LC_ALL", "C", TRUE);
    // nvcc puts the names of its temporary files in shell commands.
    if (g_str_equal(gp_get_text(job, "job"), "nvcc"))
        environment = g_environ_setenv(environment, "TMPDIR", ".", TRUE);
    rlim_t memory = gp_get_number(job, "memory_limit");
    g_autofree char *output = NULL;
    g_autofree char *errors = NULL;
    return g_spawn_sync(NULL, (char **)gp_strings_vector(command), environment, G_SPAWN_DEFAULT,
                        limit_memory, &memory, &output, &errors, status, error)
               ? g_strconcat(output, errors, NULL)
               : NULL;
}

gboolean gp_compiler_broke_down(int status, const char *log) {
    // The lines that quote the source are indented.
    return WIFSIGNALED(status) ||
           g_regex_match_simple(
               "^(?!\\s).*(memory exhausted|out of memory|No space left on device|"
               "Resource temporarily unavailable|signal terminated program|died due to signal|"
               "terminated with signal|failed due to signal|internal compiler error|bad_alloc)",
               log, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}
