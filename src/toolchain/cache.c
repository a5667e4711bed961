#include "toolchain/cache.h"

#include "base/descriptor.h"
#include "base/error.h"
#include "base/thread.h"
#include "process/wire.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// An entry is named by its key, and holds a checksum of the key and the message, then the message.
enum { DIGEST_LENGTH = sizeof(gp_digest) - 1, CHECKSUM_LENGTH = 32, LOCK_POLL_US = 2000 };

struct gp_cache {
    char *directory; // NULL if nothing is stored
    plugin_limits limits;
    atomic_size_t stored; // bytes since the last sweep
    atomic_bool swept;
};

char *gp_cache_directory(const char *chosen) {
    if (!chosen)
        chosen = g_getenv("GPUPLUG_CACHE_DIR");
    if (chosen)
        return *chosen ? gp_absolute_path(chosen, NULL) : g_strdup("");
    return g_build_filename(g_get_user_cache_dir(), "gpuplug", NULL);
}

gboolean gp_cache_trusted(const char *directory, GError **error) {
    struct stat status;
    if (stat(directory, &status) != 0)
        return errno == ENOENT || gp_fail_errno(error, errno, "cannot use the cache %s", directory);
    if (status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)))
        return gp_fail(error, PLUGIN_ERROR_SYSTEM,
                       "the cache %s is not used, since others can write to it; make it your own "
                       "and run chmod go-w on it",
                       directory);
    return TRUE;
}

gp_cache *gp_cache_new(const char *chosen, const plugin_limits *limits, GError **problem) {
    gp_cache *cache = g_new0(gp_cache, 1);
    cache->limits = *limits;
    g_autofree char *directory = gp_cache_directory(chosen);
    if (!*directory)
        return cache;
    if (g_mkdir_with_parents(directory, 0700) != 0)
        gp_fail_errno(problem, errno, "cannot make the cache %s", directory);
    else if (gp_cache_trusted(directory, problem))
        cache->directory = g_steal_pointer(&directory);
    return cache;
}

void gp_cache_free(gp_cache *cache) {
    gp_cache_trim(cache);
    g_free(cache->directory);
    g_free(cache);
}

// It only has to show damage, since nobody else can write to the directory. SHA-256 would take as
// long as all the rest of a hit.
static gp_digest entry_checksum(const gp_digest *key, const void *message, size_t size) {
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
    gp_checksum_add(checksum, key->text);
    g_checksum_update(checksum, message, (gssize)size);
    return gp_checksum_finish(checksum);
}

gp_digest gp_system_stamp(const char *const *headers) {
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_autofree char *host_compiler = g_find_program_in_path("gcc");
    gp_checksum_add_tool(checksum, host_compiler ? host_compiler : "");
    for (const char *const *name =
             PLUGIN_STRINGS("NVCC_CCBIN", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "CPATH",
                            "CPLUS_INCLUDE_PATH");
         *name; name++)
        gp_checksum_add(checksum, g_getenv(*name));
    for (; *headers; headers++)
        gp_checksum_add_tool(checksum, *headers);
    return gp_checksum_finish(checksum);
}

static GVariant *look_up(const gp_cache *cache, const gp_digest *key, const char *path) {
    g_autoptr(GBytes) entry = gp_read_file(path, cache->limits.cache_bytes, NULL);
    if (!entry || g_bytes_get_size(entry) <= CHECKSUM_LENGTH)
        return NULL;
    const char *data = g_bytes_get_data(entry, NULL);
    const size_t size = g_bytes_get_size(entry) - CHECKSUM_LENGTH;
    if (memcmp(data, entry_checksum(key, data + CHECKSUM_LENGTH, size).text, CHECKSUM_LENGTH) != 0)
        return NULL;
    g_autoptr(GBytes) body = g_bytes_new_from_bytes(entry, CHECKSUM_LENGTH, size);
    g_autoptr(GVariant) message =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE_VARDICT, body, FALSE));
    g_autoptr(GArray) inputs = gp_get_inputs(message);
    g_autofree const char **system = gp_get_texts(message, "system_headers");
    const char *stamp = gp_get_text(message, "system_stamp");
    if (gp_inputs_changed(inputs, cache->limits.source_bytes) ||
        (stamp && !g_str_equal(stamp, gp_system_stamp(system).text)))
        return NULL;
    utimensat(AT_FDCWD, path, NULL, 0);
    return g_steal_pointer(&message);
}

static void store(gp_cache *cache, const gp_digest *key, const char *path, GVariant *message) {
    const size_t size = g_variant_get_size(message);
    g_autoptr(GString) entry =
        g_string_new(entry_checksum(key, g_variant_get_data(message), size).text);
    g_string_append_len(entry, g_variant_get_data(message), (gssize)size);
    GP_RESERVE_STANDARD_DESCRIPTORS();
    unlink(path); // GLib would wait for the disk before it replaced a file
    if (g_file_set_contents_full(path, entry->str, (gssize)entry->len,
                                 G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
                                 0600, NULL))
        cache->stored += entry->len;
}

// Each key has its own byte of one lock file. The lock ends with the descriptor, so also with a
// holder that is killed; one that is merely stopped is waited for no longer than a compile.
static int lock_key(const gp_cache *cache, const gp_digest *key) {
    g_mkdir_with_parents(cache->directory, 0700);
    g_autofree char *path = g_build_filename(cache->directory, "lock", NULL);
    const int fd = GP_OPEN(open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600));
    struct flock range = {.l_type = F_WRLCK, .l_start = g_str_hash(key->text) >> 1, .l_len = 1};
    const gint64 start = g_get_monotonic_time();
    while (fd >= 0 && fcntl(fd, F_OFD_SETLK, &range) != 0 && errno == EAGAIN &&
           gp_ms_since(start) < (double)cache->limits.compile_ms)
        g_usleep(LOCK_POLL_US);
    return fd;
}

static void unlock_key(int fd) {
    if (fd < 0)
        return;
    // A program that is being spawned shares the descriptor for a while, so closing is not enough.
    fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
    gp_close(fd);
}

GVariant *gp_cache_get(gp_cache *cache, const gp_digest *key, gp_cache_maker make, void *data,
                       gboolean *hit, GError **error) {
    g_autofree char *path =
        cache->directory ? g_build_filename(cache->directory, key->text, NULL) : NULL;
    GVariant *message = path ? look_up(cache, key, path) : NULL;
    const int lock = path && !message ? lock_key(cache, key) : -1;
    if (lock >= 0)
        message = look_up(cache, key, path);
    if (hit)
        *hit = message != NULL;
    if (!message) {
        message = make(data, error);
        if (message && lock >= 0 && !gp_get_number(message, "transient"))
            store(cache, key, path, message);
    }
    unlock_key(lock);
    return message;
}

void gp_cache_trim(gp_cache *cache) {
    const size_t slack = cache->limits.cache_bytes / 16;
    if (!cache->stored || (cache->swept && cache->stored < slack))
        return;
    cache->stored = 0;
    cache->swept = true;
    size_t entries = 0;
    size_t bytes = 0;
    gp_cache_sweep(cache->directory, cache->limits.cache_bytes - slack, &entries, &bytes, NULL);
}

typedef struct found_entry {
    gint64 used;
    size_t size;
    char path[];
} found_entry;

static int by_use(const void *a, const void *b) {
    const gint64 first = (*(found_entry *const *)a)->used;
    const gint64 second = (*(found_entry *const *)b)->used;
    return (first > second) - (first < second);
}

// Whether a file is an entry, or what a writer that was killed left of one.
static gboolean is_cache_file(const char *name) {
    const size_t rest = strspn(name, "0123456789abcdef") == DIGEST_LENGTH
                            ? strlen(name + DIGEST_LENGTH)
                            : G_MAXSIZE;
    return rest == 0 || (rest == strlen(".XXXXXX") && name[DIGEST_LENGTH] == '.');
}

gboolean gp_cache_sweep(const char *directory, size_t keep_bytes, size_t *entries, size_t *bytes,
                        GError **error) {
    *entries = *bytes = 0;
    if (!g_file_test(directory, G_FILE_TEST_EXISTS))
        return TRUE;
    g_autoptr(GDir) listing = g_dir_open(directory, 0, error);
    if (!listing)
        return FALSE;
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    for (const char *name = g_dir_read_name(listing); name; name = g_dir_read_name(listing)) {
        g_autofree char *path = g_build_filename(directory, name, NULL);
        struct stat status;
        if (!is_cache_file(name) || lstat(path, &status) != 0 || S_ISDIR(status.st_mode))
            continue;
        const size_t length = strlen(path) + 1;
        found_entry *entry = g_malloc(sizeof *entry + length);
        entry->used = status.st_mtim.tv_sec * G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000;
        entry->size = (size_t)status.st_size;
        memcpy(entry->path, path, length);
        g_ptr_array_add(found, entry);
        *bytes += entry->size;
    }
    *entries = found->len;
    g_ptr_array_sort(found, by_use);
    for (guint i = 0; i < found->len && (*bytes > keep_bytes || !keep_bytes); i++) {
        const found_entry *entry = found->pdata[i];
        if (unlink(entry->path) != 0 && errno != ENOENT)
            return gp_fail_errno(error, errno, "cannot remove %s", entry->path);
        *bytes -= entry->size;
        (*entries)--;
    }
    return TRUE;
}
