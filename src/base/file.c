#include "base/file.h"

#include "base/error.h"
#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// The system takes ".." from where a link leads, and not from where it lies.
static char *step_from(const char *directory, const char *name) {
    g_autofree char *target =
        g_str_equal(name, "..") && g_file_test(directory, G_FILE_TEST_IS_SYMLINK)
            ? realpath(directory, NULL)
            : NULL;
    return g_canonicalize_filename(name, target ? target : directory);
}

char *gp_absolute_path(const char *path, const char *directory) {
    char *reached = g_path_is_absolute(path) ? g_strdup("/")
                    : directory              ? gp_absolute_path(directory, NULL)
                                             : g_get_current_dir();
    g_auto(GStrv) names = g_strsplit(path, "/", 0);
    for (char **name = names; *name; name++) {
        g_autofree char *before = reached;
        reached = step_from(before, *name);
    }
    return reached;
}

gboolean gp_check_size(const char *label, size_t size, size_t limit, GError **error) {
    return size <= limit || gp_fail_at(error, PLUGIN_ERROR_LIMIT, GP_IN_FILE(label),
                                       "it has %zu bytes, and the limit is %zu", size, limit);
}

static GBytes *read_descriptor(int fd, const char *path, size_t limit, GError **error) {
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) {
        gp_fail_at(error, PLUGIN_ERROR_SOURCE, GP_IN_FILE(path), "this is not a regular file");
        return NULL;
    }
    const size_t size = (size_t)status.st_size;
    if (!gp_check_size(path, size, limit, error))
        return NULL;
    g_autofree char *data = g_malloc(size + 1);
    size_t done = 0;
    while (done < size) {
        // If standard input is closed this may be descriptor 0, whose position the program can
        // move.
        const ssize_t got = TEMP_FAILURE_RETRY(pread(fd, data + done, size - done, (off_t)done));
        if (got < 0) {
            gp_fail_errno_in(error, errno, path, "cannot read it");
            return NULL;
        }
        if (got == 0)
            break;
        done += (size_t)got;
    }
    data[done] = '\0';
    return g_bytes_new_take(g_steal_pointer(&data), done);
}

GBytes *gp_read_file(const char *path, size_t limit, GError **error) {
    const int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
    if (fd < 0) {
        gp_fail_errno_in(error, errno, path, "cannot open it");
        return NULL;
    }
    GBytes *bytes = read_descriptor(fd, path, limit, error);
    close(fd);
    return bytes;
}

const char *gp_skip_byte_order_mark(const char *text) {
    return g_str_has_prefix(text, "\xEF\xBB\xBF") ? text + 3 : text;
}

char *gp_clean_text(const char *text) {
    char *clean = g_strdup(gp_skip_byte_order_mark(text));
    for (char *c = strchr(clean, '\r'); c; c = strchr(c + 1, '\r')) {
        if (c[1] != '\n')
            *c = '\n';
    }
    return clean;
}

char *gp_read_text(const char *path, size_t limit, GError **error) {
    g_autoptr(GBytes) bytes = gp_read_file(path, limit, error);
    if (!bytes)
        return NULL;
    const char *text = g_bytes_get_data(bytes, NULL);
    if (strlen(text) != g_bytes_get_size(bytes)) {
        gp_fail_at(error, PLUGIN_ERROR_SOURCE, GP_IN_FILE(path),
                   "it contains NUL bytes; save it as UTF-8 text");
        return NULL;
    }
    return gp_clean_text(text);
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *place) {
    (void)remove(path);
    return 0;
}

void gp_remove_tree(const char *path) {
    // A process that is about to die may still add files, but none once the directory has gone.
    enum { PASSES = 100 };
    for (int pass = 0; pass < PASSES && rmdir(path) != 0 && errno == ENOTEMPTY; pass++)
        nftw(path, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
}

static void clear_input(void *input) {
    g_free(((gp_input *)input)->path);
}

GArray *gp_inputs_new(void) {
    GArray *inputs = g_array_new(FALSE, FALSE, sizeof(gp_input));
    g_array_set_clear_func(inputs, clear_input);
    return inputs;
}

void gp_inputs_add(GArray *inputs, const char *path, gp_digest digest) {
    const gp_input input = {g_strdup(path), digest};
    g_array_append_val(inputs, input);
}

void gp_inputs_append(GArray *inputs, const GArray *from) {
    for (guint i = 0; from && i < from->len; i++) {
        const gp_input *input = &g_array_index(from, gp_input, i);
        gp_inputs_add(inputs, input->path, input->digest);
    }
}

char *gp_read_input(const char *path, size_t limit, gp_digest *digest, GError **error) {
    *digest = (gp_digest){""};
    if (gp_is_compiled(path, NULL)) {
        // Its own limit applies when it is loaded.
        g_autoptr(GBytes) code = gp_read_file(path, G_MAXINT, error);
        if (code)
            *digest = gp_digest_of(g_bytes_get_data(code, NULL), g_bytes_get_size(code));
        return code ? g_strdup("") : NULL;
    }
    char *text = gp_read_text(path, limit, error);
    if (text)
        *digest = gp_digest_of(text, strlen(text));
    return text;
}

gp_digest gp_input_digest(const char *path, size_t limit) {
    gp_digest digest;
    g_free(gp_read_input(path, limit, &digest, NULL));
    return digest;
}

const char *gp_inputs_changed(const GArray *inputs, size_t limit) {
    for (guint i = 0; i < inputs->len; i++) {
        const gp_input *input = &g_array_index(inputs, gp_input, i);
        if (strcmp(gp_input_digest(input->path, limit).text, input->digest.text) != 0)
            return input->path;
    }
    return NULL;
}
