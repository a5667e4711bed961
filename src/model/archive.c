#include "model/archive.h"

#include "toolchain/source/includes.h"

#include <string.h>

static void clear_file(void *data) {
    gp_archived_file *file = data;
    g_free(file->path);
    g_bytes_unref(file->contents);
}

gp_archive *gp_archive_new(void) {
    gp_archive *archive = g_atomic_rc_box_new0(gp_archive);
    archive->interfaces = g_ptr_array_new_with_free_func((GDestroyNotify)gp_interface_unref);
    archive->files = g_array_new(FALSE, FALSE, sizeof(gp_archived_file));
    g_array_set_clear_func(archive->files, clear_file);
    return archive;
}

gp_archive *gp_archive_ref(gp_archive *archive) {
    return g_atomic_rc_box_acquire(archive);
}

static void clear_archive(void *data) {
    gp_archive *archive = data;
    g_free(archive->name);
    g_free(archive->path);
    g_free(archive->directory);
    g_bytes_unref(archive->contents);
    gp_options_free(&gp_load_options, archive->options);
    g_ptr_array_unref(archive->interfaces);
    g_array_unref(archive->files);
}

void gp_archive_unref(gp_archive *archive) {
    g_atomic_rc_box_release_full(archive, clear_archive);
}

const gp_archived_file *gp_archive_file(const gp_archive *archive, const char *path) {
    GP_EACH(const gp_archived_file, file, archive->files) {
        if (g_str_equal(file->path, path))
            return file;
    }
    return NULL;
}

gboolean gp_is_archived(const gp_input *input) {
    return *input->digest.text && g_path_is_absolute(input->path) &&
           !gp_is_system_header(input->path, NULL);
}

static gp_digest digest_of(GBytes *bytes) {
    return gp_digest_of(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

// NULL if the file is no longer what the compiler read.
static GBytes *read_input(const gp_input *input, size_t size_limit) {
    const gboolean compiled = gp_is_compiled(input->path, NULL);
    char *text = compiled ? NULL : gp_read_text(input->path, size_limit, NULL);
    g_autoptr(GBytes) bytes = compiled ? gp_read_file(input->path, G_MAXINT, NULL)
                              : text   ? g_bytes_new_take(text, strlen(text))
                                       : NULL;
    return bytes && g_str_equal(digest_of(bytes).text, input->digest.text) ? g_steal_pointer(&bytes)
                                                                           : NULL;
}

static void add_files(gp_archive *archive, const GArray *inputs, const gp_archive *before,
                      size_t size_limit) {
    GP_EACH(const gp_input, input, inputs) {
        if (!gp_is_archived(input) || gp_archive_file(archive, input->path))
            continue;
        const gp_archived_file *old = before ? gp_archive_file(before, input->path) : NULL;
        const gboolean same =
            old && old->contents && g_str_equal(old->digest.text, input->digest.text);
        const gp_archived_file file = {g_strdup(input->path), input->digest,
                                       same ? g_bytes_ref(old->contents)
                                            : read_input(input, size_limit)};
        g_array_append_val(archive->files, file);
    }
}

static gboolean mentions_target(GBytes *contents) {
    static const char macro[] = "__CUDA_ARCH__";
    return contents && g_bytes_get_size(contents) &&
           memmem(g_bytes_get_data(contents, NULL), g_bytes_get_size(contents), macro,
                  sizeof macro - 1);
}

// Whether the twin, or another GPU's code, may need headers that this compile did not read.
static gboolean depends_on_target(const gp_archive *archive) {
    gboolean depends = mentions_target(archive->contents);
    GP_EACH(const gp_archived_file, file, archive->files)
        depends = depends || mentions_target(file->contents);
    return depends;
}

gp_archive *gp_archive_of(const gp_source *source, const GArray *inputs, gp_digest hash,
                          const gp_archive *before, size_t size_limit) {
    gp_archive *archive = gp_archive_new();
    archive->name = g_strdup(source->name);
    archive->path = g_strdup(source->path);
    archive->directory = g_strdup(source->directory);
    archive->dispatcher = source->dispatcher;
    archive->compiled = !source->text;
    archive->contents =
        source->text ? g_bytes_new(source->text, strlen(source->text)) : g_bytes_ref(source->code);
    archive->hash = hash;
    archive->options = gp_options_copy(&gp_load_options, source->options, NULL, NULL);
    for (guint i = 0; i < source->interfaces->len; i++)
        g_ptr_array_add(archive->interfaces, g_atomic_rc_box_acquire(source->interfaces->pdata[i]));
    add_files(archive, inputs, before, size_limit);
    if (source->text && depends_on_target(archive)) {
        g_autoptr(gp_includes) all = gp_includes_read(source, size_limit);
        add_files(archive, all->inputs, before, size_limit);
    }
    return archive;
}

const char *gp_archive_gap(const gp_archive *archive) {
    GP_EACH(const gp_archived_file, file, archive->files) {
        if (!file->contents)
            return file->path;
    }
    return NULL;
}

const char *gp_archive_changed_file(const gp_archive *archive, size_t size_limit) {
    if (archive->compiled && !g_str_equal(gp_input_digest(archive->path, size_limit).text,
                                          digest_of(archive->contents).text))
        return archive->path;
    GP_EACH(const gp_archived_file, file, archive->files) {
        if (!g_str_equal(gp_input_digest(file->path, size_limit).text, file->digest.text))
            return file->path;
    }
    return NULL;
}
