#include "cli/code.h"

#include "worker/embedded.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

// Beside compile_commands.json: copies of our headers, since the library itself needs none
// installed.
#define HEADERS ".gpuplug"
#define DATABASE "compile_commands.json"

static gboolean write_file(const char *directory, const char *name, const void *data, size_t size,
                           json_t **failure) {
    g_autofree char *path = g_build_filename(directory, name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    g_autoptr(GError) error = NULL;
    if (g_mkdir_with_parents(parent, 0777) != 0)
        return gp_refuse(failure, PLUGIN_ERROR_SYSTEM, "cannot make %s: %s", parent,
                         g_strerror(errno));
    return g_file_set_contents(path, data, (gssize)size, &error) ||
           gp_refuse(failure, PLUGIN_ERROR_SYSTEM, "%s", error->message);
}

static gboolean emit(const char *directory, const plugin_info *info, const plugin_code *code,
                     json_t **failure) {
    g_autofree char *ptx = g_strconcat(info->name, ".ptx", NULL);
    g_autofree char *cubin = g_strconcat(info->name, ".cubin", NULL);
    // Nothing is written for code that came compiled, which may be one of these very files.
    return !code->ptx || (write_file(directory, ptx, code->ptx, strlen(code->ptx), failure) &&
                          write_file(directory, cubin, code->cubin, code->cubin_size, failure));
}

static void add_text(json_t *array, const char *first, const char *second) {
    g_autofree char *text = g_strconcat(first, second, NULL);
    json_array_append_new(array, gp_json_text(text));
}

// What clang needs to read CUDA. Its older versions have texture headers that no toolkit of ours
// can serve, and libcu++ declares variadic functions for the device.
static json_t *clang_arguments(const char *headers) {
    static const char *const fixed[] = {"clang++",
                                        "-xcuda",
                                        "--cuda-host-only",
                                        "-nocudalib",
                                        "--no-cuda-version-check",
                                        "-Wno-unknown-cuda-version",
                                        "-Wno-unknown-pragmas",
                                        "-D__CLANG_CUDA_TEXTURE_INTRINSICS_H__",
                                        "-Xclang",
                                        "-fcuda-allow-variadic-functions",
                                        "-include",
                                        "gpuplug/device.cuh"};
    json_t *arguments = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++)
        add_text(arguments, fixed[i], NULL);
    g_autoptr(plugin_system) system = plugin_system_inspect();
    if (system->toolkit_path) {
        g_autofree char *root = g_path_get_dirname(system->toolkit_path);
        g_autofree char *bin = system->nvcc_path ? g_path_get_dirname(system->nvcc_path) : NULL;
        g_autofree char *top = bin ? g_path_get_dirname(bin) : NULL;
        g_autofree char *include = top ? g_build_filename(top, "include", "cuda.h", NULL) : NULL;
        g_autofree char *cccl = g_build_filename(system->toolkit_path, "cccl", NULL);
        add_text(arguments,
                 "--cuda-path=", include && g_file_test(include, G_FILE_TEST_EXISTS) ? top : root);
        add_text(arguments, "-isystem", system->toolkit_path);
        add_text(arguments, "-isystem", cccl);
    }
    add_text(arguments, "-idirafter", headers);
    return arguments;
}

static void add_commands(json_t *database, const json_t *common, const plugin_code *code) {
    for (const char *const *file = code->files; *file; file++) {
        json_t *arguments = json_deep_copy(common);
        for (const char *const *argument = code->arguments; *argument; argument++)
            add_text(arguments, *argument, NULL);
        add_text(arguments, *file, NULL);
        g_autofree char *directory = g_path_get_dirname(*file);
        json_array_append_new(database,
                              json_pack("{so so so}", "directory", gp_json_text(directory), "file",
                                        gp_json_text(*file), "arguments", arguments));
    }
}

// Keeps what a database that is there already says of other files.
static gboolean write_database(const char *directory, json_t *database, json_t **failure) {
    g_autofree char *path = g_build_filename(directory, DATABASE, NULL);
    json_auto_t *old = json_load_file(path, 0, NULL);
    if (!json_is_array(old) && g_file_test(path, G_FILE_TEST_EXISTS))
        return gp_refuse(failure, PLUGIN_ERROR_SYSTEM,
                         "%s is not a list of commands, so it is left as it is", path);
    g_autoptr(GHashTable) ours = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < json_array_size(database); i++)
        g_hash_table_add(ours, (char *)gp_json_string_at(json_array_get(database, i), "file"));
    for (size_t i = 0; i < json_array_size(old); i++) {
        const char *file = gp_json_string_at(json_array_get(old, i), "file");
        if (!file || !g_hash_table_contains(ours, file))
            json_array_append(database, json_array_get(old, i));
    }
    g_autofree char *text = json_dumps(database, JSON_INDENT(1));
    return write_file(directory, DATABASE, text, strlen(text), failure);
}

static gboolean write_headers(const char *headers, json_t **failure) {
    for (const gp_embedded_file *file = gp_embedded_files; file->path; file++) {
        if (g_str_has_prefix(file->path, "gpuplug/") &&
            !write_file(headers, file->path, file->text, strlen(file->text), failure))
            return FALSE;
    }
    return write_file(headers, "texture_fetch_functions.h", "", 0, failure);
}

gboolean cli_write_code(const cli_arguments *arguments, plugin_runtime *runtime,
                        const plugin_report *report, json_t **failure) {
    g_autofree char *place =
        arguments->commands ? g_canonicalize_filename(arguments->commands, NULL) : NULL;
    g_autofree char *headers = place ? g_build_filename(place, HEADERS, NULL) : NULL;
    json_auto_t *common = place ? clang_arguments(headers) : NULL;
    json_auto_t *database = json_array();
    for (size_t i = 0; (place || arguments->emit) && i < report->plugin_count; i++) {
        const plugin_info *info = report->plugins[i];
        plugin_code *code = NULL;
        plugin_error *error = NULL;
        if (!info->version)
            continue;
        plugin_inspect_code(runtime, info->name, arguments->emit && info->compiler, &code, &error);
        const gboolean written = gp_relay(error, failure) &&
                                 (!arguments->emit || emit(arguments->emit, info, code, failure));
        if (written && place)
            add_commands(database, common, code);
        plugin_code_free(code);
        if (!written)
            return FALSE;
    }
    return !place || (write_headers(headers, failure) && write_database(place, database, failure));
}
