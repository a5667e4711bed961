#include "toolchain/toolkit.h"

#include "base/containers.h"
#include "base/descriptor.h"
#include "base/error.h"
#include "base/file.h"
#include "process/wire.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

#ifdef __aarch64__
#define TARGET "targets/sbsa-linux"
#else
#define TARGET "targets/x86_64-linux"
#endif

// Where a toolkit keeps its bin, include and lib: NVIDIA's installers and conda, NVIDIA's wheels
// for CUDA 13, and those for CUDA 12, which have a directory each.
static const char *const layouts[][8] = {
    {TARGET, ""},
    {"cu13"},
    {"cuda_runtime", "cuda_nvrtc", "nvjitlink", "cuda_nvcc", "cuda_cccl", "curand", "nvtx"},
};

// The first of `places` that has the file in one of `folders`, which end at NULL.
static char *find_file(const GPtrArray *places, const char *const *folders, const char *name) {
    for (guint i = 0; i < places->len; i++) {
        for (const char *const *folder = folders; *folder; folder++) {
            g_autofree char *path = g_build_filename(places->pdata[i], *folder, name, NULL);
            if (g_file_test(path, G_FILE_TEST_EXISTS))
                return g_steal_pointer(&path);
        }
    }
    return NULL;
}

static unsigned read_version(const GPtrArray *places, GError **error) {
    static const char definition[] = "\n#define CUDA_VERSION ";
    g_autofree char *header = find_file(places, PLUGIN_STRINGS("include"), "cuda.h");
    GP_RESERVE_STANDARD_DESCRIPTORS();
    g_autoptr(GMappedFile) file =
        header ? g_mapped_file_new(header, FALSE, *error ? NULL : error) : NULL;
    const char *text = file ? g_mapped_file_get_contents(file) : NULL;
    const size_t size = text ? g_mapped_file_get_length(file) : 0;
    const char *found = text ? memmem(text, size, definition, strlen(definition)) : NULL;
    if (!found)
        return 0;
    found += strlen(definition);
    g_autofree char *digits = g_strndup(found, MIN(5, (size_t)(text + size - found)));
    return (unsigned)g_ascii_strtoull(digits, NULL, 10);
}

static void put_includes(GVariantDict *toolkit, const GPtrArray *places) {
    g_autoptr(GPtrArray) includes = gp_strings_new();
    for (guint i = 0; i < places->len; i++) {
        g_autofree char *include = g_build_filename(places->pdata[i], "include", NULL);
        g_autofree char *cccl = g_build_filename(include, "cccl", NULL);
        if (g_file_test(include, G_FILE_TEST_IS_DIR))
            gp_strings_add(includes, "%s", include);
        if (g_file_test(cccl, G_FILE_TEST_IS_DIR))
            gp_strings_add(includes, "%s", cccl);
        // Beside targets/, conda's include/ holds the headers of every other package.
        if (includes->len && g_str_has_suffix(places->pdata[i], TARGET))
            break;
    }
    gp_put_texts(toolkit, "include", gp_strings_vector(includes));
    // gcc names a system header by its real path wherever that is shorter.
    for (guint i = includes->len; i > 0; i--) {
        g_autofree char *real = realpath(includes->pdata[i - 1], NULL);
        if (real)
            gp_strings_add(includes, "%s", real);
    }
    gp_put_texts(toolkit, "header_roots", gp_strings_vector(includes));
}

// NULL if it cannot serve. `problem` is then set, unless there is no toolkit at all or it cannot be
// read, for which `error` is.
static GVariant *read_toolkit(const GPtrArray *places, int driver, char **problem, GError **error) {
    const unsigned version = read_version(places, error);
    if (!version)
        return NULL;
    const char *const *libraries = PLUGIN_STRINGS("lib64", "lib");
    const char *const *programs = PLUGIN_STRINGS("bin");
    g_autofree char *nvrtc_name = g_strdup_printf("libnvrtc.so.%u", version / 1000);
    g_autofree char *nvjitlink_name = g_strdup_printf("libnvJitLink.so.%u", version / 1000);
    g_autofree char *nvrtc = find_file(places, libraries, nvrtc_name);
    g_autofree char *nvjitlink = find_file(places, libraries, nvjitlink_name);
    g_autofree char *ptxas = find_file(places, programs, "ptxas");
    const char *why = version < GP_OLDEST_TOOLKIT                     ? "is too old"
                      : driver && (int)version / 1000 > driver / 1000 ? "is too new for the driver"
                      : !nvrtc                                        ? "lacks NVRTC"
                      : !nvjitlink                                    ? "lacks nvJitLink"
                      : !ptxas                                        ? "lacks ptxas"
                                                                      : NULL;
    if (why) {
        *problem =
            g_strdup_printf("has CUDA %u.%u, which %s", version / 1000, version % 1000 / 10, why);
        return NULL;
    }
    // nvcc looks for its settings beside the path that it is run by, and conda has a link to it.
    g_autofree char *nvcc_link = find_file(places, programs, "nvcc");
    g_autofree char *nvcc = nvcc_link ? realpath(nvcc_link, NULL) : NULL;
    g_autofree char *device_runtime = find_file(places, libraries, "libcudadevrt.a");
    GVariantDict toolkit;
    g_variant_dict_init(&toolkit, NULL);
    gp_put_number(&toolkit, "version", version);
    gp_put_text(&toolkit, "nvrtc", nvrtc);
    gp_put_text(&toolkit, "nvjitlink", nvjitlink);
    gp_put_text(&toolkit, "ptxas", ptxas);
    gp_put_text(&toolkit, "nvcc", nvcc);
    gp_put_text(&toolkit, "device_runtime", device_runtime);
    put_includes(&toolkit, places);
    return gp_message_end(&toolkit);
}

static void add_root(GPtrArray *roots, const char *path) {
    g_autofree char *root = path && *path ? gp_absolute_path(path, NULL) : NULL;
    if (root && !g_strv_contains(gp_strings_vector(roots), root))
        gp_strings_add(roots, "%s", root);
}

// `prefix` is that of a Python installation or environment, or NULL.
static void add_wheels(GPtrArray *roots, const char *prefix) {
    if (!prefix || !*prefix)
        return;
    g_autoptr(GString) pattern = g_string_new(NULL);
    for (; *prefix; prefix++)
        g_string_append_printf(pattern, strchr("*?[\\", *prefix) ? "\\%c" : "%c", *prefix);
    g_string_append(pattern, "/lib/python3*/*-packages/nvidia");
    glob_t found = {0};
    GP_RESERVE_STANDARD_DESCRIPTORS();
    if (glob(pattern->str, 0, NULL, &found) == 0) {
        for (size_t i = 0; i < found.gl_pathc; i++)
            add_root(roots, found.gl_pathv[i]);
    }
    globfree(&found);
}

// The directory above the bin/ that PATH finds the program in, or NULL.
static char *prefix_of(const char *program) {
    g_autofree char *path = g_find_program_in_path(program);
    g_autofree char *bin = path ? g_path_get_dirname(path) : NULL;
    return bin ? g_path_get_dirname(bin) : NULL;
}

static GPtrArray *list_roots(void) {
    g_autofree char *nvcc = prefix_of("nvcc");
    g_autofree char *python = prefix_of("python3");
    GPtrArray *roots = gp_strings_new();
    add_root(roots, g_getenv("CUDA_HOME"));
    add_root(roots, GP_CUDA_ROOT);
    add_root(roots, g_getenv("CONDA_PREFIX"));
    add_wheels(roots, g_getenv("VIRTUAL_ENV"));
    add_wheels(roots, g_getenv("CONDA_PREFIX"));
    add_root(roots, nvcc);
    add_root(roots, "/usr/local/cuda");
    add_wheels(roots, python);
    return roots;
}

GVariant *gp_find_toolkit(int driver, GError **error) {
    g_autoptr(GPtrArray) roots = list_roots();
    g_autoptr(GString) tried = g_string_new(NULL);
    g_autoptr(GError) unread = NULL;
    for (guint i = 0; i < roots->len; i++) {
        g_autofree char *problem = NULL;
        for (size_t j = 0; j < G_N_ELEMENTS(layouts); j++) {
            g_autoptr(GPtrArray) places = gp_strings_new();
            for (const char *const *part = layouts[j]; *part; part++)
                g_ptr_array_add(places, g_build_filename(roots->pdata[i], *part, NULL));
            g_autofree char *its_problem = NULL;
            GVariant *toolkit = read_toolkit(places, driver, &its_problem, &unread);
            if (toolkit)
                return toolkit;
            if (!problem)
                problem = g_steal_pointer(&its_problem);
        }
        g_string_append_printf(tried, "\n  %s %s", (const char *)roots->pdata[i],
                               problem ? problem : "has none");
    }
    if (unread) {
        gp_fail(error, PLUGIN_ERROR_SYSTEM, "cannot use the CUDA toolkit: %s", unread->message);
        return NULL;
    }
    gp_fail(error, PLUGIN_ERROR_TOOLCHAIN, "there is no CUDA toolkit to use:%s", tried->str);
    gp_error_note(error, NULL,
                  "install CUDA %s with NVRTC, nvJitLink and nvcc, and set CUDA_HOME to it",
                  driver && driver < 13000 ? "12.9" : "12.9 or 13");
    return NULL;
}
