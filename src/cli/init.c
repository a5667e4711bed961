// gpuplug init: writes out the files in src/cli/project.
#include "cli/commands.h"
#include "cli/log.h"
#include "cli/program.h"
#include "worker/embedded.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

// The rest of the embedded files are the library's headers.
static gboolean is_of_project(const gp_embedded_file *file) {
    return !g_str_has_prefix(file->path, "gpuplug/");
}

static gboolean has_room(const char *directory) {
    gboolean room = TRUE;
    for (const gp_embedded_file *file = gp_embedded_files; file->path; file++) {
        g_autofree char *path = g_build_filename(directory, file->path, NULL);
        if (is_of_project(file) && lstat(path, &(struct stat){0}) == 0) {
            cli_log("%s exists already, so nothing is written", path);
            room = FALSE;
        }
    }
    return room;
}

// Leaves the reason for a failure in errno.
static gboolean write_new_file(const char *path, const char *text) {
    FILE *stream = fopen(path, "wxe");
    if (!stream)
        return FALSE;
    const gboolean written = fputs(text, stream) >= 0;
    if (fclose(stream) == 0 && written)
        return TRUE;
    const int reason = errno;
    (void)remove(path);
    errno = reason;
    return FALSE;
}

static gboolean write_project(const char *directory, const char *architecture) {
    g_autoptr(GPtrArray) written = g_ptr_array_new_with_free_func(g_free);
    for (const gp_embedded_file *file = gp_embedded_files; file->path; file++) {
        if (!is_of_project(file))
            continue;
        g_autofree char *path = g_build_filename(directory, file->path, NULL);
        g_autofree char *parent = g_path_get_dirname(path);
        g_autoptr(GString) text = g_string_new(file->text);
        g_string_replace(text, "@ARCHITECTURE@", architecture + strlen("sm_"), 0);
        if (g_mkdir_with_parents(parent, 0777) != 0 || !write_new_file(path, text->str)) {
            cli_log("cannot write %s: %s", path, g_strerror(errno));
            // Half a project would keep a second try from writing the rest.
            for (guint i = 0; i < written->len; i++)
                (void)remove(written->pdata[i]);
            return FALSE;
        }
        g_ptr_array_add(written, g_steal_pointer(&path));
    }
    return TRUE;
}

static cli_exit init(const cli_arguments *arguments) {
    const char *directory = arguments->words->len == 1 ? arguments->words->pdata[0] : "";
    if (!*directory)
        return cli_usage_error("init", "give one directory to write the project into");
    const char *chosen = arguments->architecture;
    if (chosen && !g_regex_match_simple("^sm_[0-9]+[af]?\\z", chosen, G_REGEX_RAW, 0))
        return cli_usage_error("init", "--arch needs a name such as sm_90, not '%s'", chosen);
    g_autofree char *architecture = chosen ? g_strdup(chosen) : cli_first_gpu_architecture();
    if (!has_room(directory) || !write_project(directory, architecture ? architecture : "sm_90"))
        return CLI_FAILURE;
    g_autofree char *quoted = g_shell_quote(directory);
    cli_log("wrote a project. Build and run it, and edit plugins/shape.cu while it runs:\n"
            "cd %s\ncmake -B build && cmake --build build\nbuild/app",
            quoted);
    return CLI_SUCCESS;
}

const cli_command cli_init = {
    .name = "init",
    .run = init,
    .groups = CLI_ARCH,
    .synopsis = "DIR [--arch sm_90]",
    .summary = "Write a small CMake project with one kernel and one plugin",
    .details = "It makes DIR if need be, and writes nothing if any of its files exists. The\n"
               "project is for this machine's first GPU, or sm_90 if there is none.\n",
    .examples = "  gpuplug init hello\n",
};
