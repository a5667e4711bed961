#include "worker/headers.h"

#include "base/error.h"
#include "base/file.h"
#include "worker/scratch.h"
#include "worker/tools.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static gp_headers *watching;

void gp_headers_begin(gp_headers *headers, size_t size_limit, size_t depth_limit) {
    g_autofree char *directory = g_get_current_dir();
    *headers = (gp_headers){
        .size_limit = size_limit,
        .depth_limit = depth_limit,
        .home = g_strconcat(directory, "/", NULL),
        .inputs = gp_inputs_new(),
        .prefix_inputs = G_MAXUINT,
        .texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .nesting = g_ptr_array_new(),
    };
    watching = headers;
}

void gp_headers_stop(void) {
    watching = NULL;
}

void gp_headers_end(gp_headers *headers) {
    g_free(headers->home);
    g_array_unref(headers->inputs);
    g_hash_table_unref(headers->texts);
    g_ptr_array_unref(headers->nesting);
    g_clear_error(&headers->error);
}

static void refuse(GError *error) {
    if (watching->error)
        g_error_free(error);
    else
        watching->error = error;
}

static const char *text_of(const char *path) {
    void *text = NULL;
    if (g_hash_table_lookup_extended(watching->texts, path, NULL, &text))
        return text;
    GError *error = NULL;
    text = gp_read_text(path, watching->size_limit, &error);
    g_hash_table_insert(watching->texts, g_strdup(path), text);
    gp_inputs_add(watching->inputs, path,
                  text ? gp_digest_of(text, strlen(text)) : (gp_digest){""});
    if (error && g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_DIR))
        refuse(error);
    else
        g_clear_error(&error);
    return text;
}

// fopen() is not told which file includes a header, so that is taken to be the innermost one that
// mentions the header's name.
static gboolean within_depth(const char *path, const char *text) {
    GPtrArray *nesting = watching->nesting;
    const char *name = strrchr(path, '/') + 1;
    if (nesting->len && nesting->pdata[nesting->len - 1] == text)
        return TRUE;
    guint depth = nesting->len;
    while (depth && !strstr(nesting->pdata[depth - 1], name))
        depth--;
    g_ptr_array_set_size(nesting, (int)depth);
    g_ptr_array_add(nesting, (char *)text);
    if (nesting->len <= watching->depth_limit)
        return TRUE;
    GError *error = NULL;
    gp_fail_at(&error, PLUGIN_ERROR_LIMIT, GP_IN_FILE(path),
               "includes nest deeper here than the depth limit of %zu", watching->depth_limit);
    refuse(error);
    return FALSE;
}

// NVRTC gets the very bytes that were hashed, so a save during the compile cannot poison the cache.
static FILE *open_users(const char *path) {
    const char *text = text_of(path);
    if (!text || !within_depth(path, text)) {
        errno = ENOENT;
        return NULL;
    }
    const int fd = memfd_create("header", MFD_CLOEXEC);
    const ssize_t size = (ssize_t)strlen(text);
    FILE *copy = pwrite(fd, text, (size_t)size, 0) == size ? fdopen(fd, "r") : NULL;
    if (!copy) {
        GError *error = NULL;
        gp_fail_at(&error, PLUGIN_ERROR_SYSTEM, GP_IN_FILE(path), "cannot copy it: %s",
                   g_strerror(errno));
        refuse(error);
        close(fd);
    }
    return copy;
}

static FILE *open_any(const char *path, const char *mode) {
    static gboolean inside; // GLib opens files of its own while it words an error
    if (watching && g_str_has_suffix(path, ".pch")) {
        if (mode[0] == 'w')
            watching->prefix_inputs = watching->inputs->len;
    } else if (watching && !inside && mode[0] == 'r') {
        if (g_str_has_prefix(path, watching->home))
            path += strlen(watching->home);
        watching->saw_ours |= g_str_has_prefix(path, GP_EMBEDDED_DIRECTORY "/");
        if (g_path_is_absolute(path) && !gp_is_toolkit_header(path)) {
            inside = TRUE;
            FILE *file = open_users(path);
            inside = FALSE;
            return file;
        }
    }
    FILE *(*real)(const char *, const char *) = NULL;
    *(void **)&real = dlsym(RTLD_NEXT, "fopen");
    return real(path, mode);
}

__attribute__((visibility("default"))) FILE *gp_fopen(const char *path,
                                                      const char *mode) __asm__("fopen");
__attribute__((visibility("default"))) FILE *gp_fopen64(const char *path,
                                                        const char *mode) __asm__("fopen64");

FILE *gp_fopen(const char *path, const char *mode) {
    return open_any(path, mode);
}

FILE *gp_fopen64(const char *path, const char *mode) {
    return open_any(path, mode);
}
