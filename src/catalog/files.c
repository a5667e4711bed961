#include "catalog/files.h"

#include "base/error.h"
#include "catalog/listing.h"
#include "catalog/retry.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

// In microseconds.
enum {
    FINE_TICK = 20000,     // the most that file times lag behind the clock
    COARSE_TICK = 2000000, // the same where they are whole seconds
    SECOND_LOOK = 250000,  // how long a file must stay the same when its writer cannot be seen
};

// The change time is here because a program can put the modification time back.
typedef struct signature {
    gint64 failure, device, inode, size, modified, changed;
} signature;

typedef struct record {
    gp_file file;
    guint64 scan; // the last that looked
    signature read;
    gboolean trusted;  // whether any later edit is sure to alter the signature
    unsigned refusals; // how many reads in a row the system has refused
    signature seen;
    gint64 seen_at;
} record;

struct gp_files {
    gp_notifier *notifier;
    GHashTable *records; // by path
    guint64 scan;
    gboolean polled;
};

static void clear_file(gp_file *file) {
    g_free(file->text);
    g_clear_pointer(&file->plugins, g_ptr_array_unref);
    g_clear_error(&file->error);
    *file = (gp_file){0};
}

static void free_record(void *data) {
    clear_file(&((record *)data)->file);
    g_free(data);
}

gp_files *gp_files_new(gp_notifier *notifier) {
    gp_files *files = g_new0(gp_files, 1);
    files->notifier = notifier;
    files->records = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_record);
    return files;
}

void gp_files_free(gp_files *files) {
    g_hash_table_unref(files->records);
    g_free(files);
}

void gp_files_begin(gp_files *files) {
    files->scan++;
    files->polled = gp_notifier_begin(files->notifier);
}

static gboolean is_stale(void *path G_GNUC_UNUSED, void *value, void *files) {
    return ((const record *)value)->scan != ((const gp_files *)files)->scan;
}

gboolean gp_files_end(gp_files *files) {
    g_hash_table_foreach_remove(files->records, is_stale, files);
    return gp_notifier_end(files->notifier);
}

static gint64 nanoseconds(struct timespec time) {
    return (gint64)((guint64)time.tv_sec * 1000000000 + (guint64)time.tv_nsec);
}

// Follows the path, then takes its signature. Most files cost one system call.
static gp_activity examine(gp_files *files, const char *path, signature *now, gboolean *directory) {
    gp_activity activity = gp_notifier_follow(files->notifier, path, FALSE);
    struct stat status;
    int result = lstat(path, &status);
    if (result == 0 && S_ISLNK(status.st_mode)) {
        activity = gp_notifier_follow(files->notifier, path, TRUE);
        result = stat(path, &status);
    }
    *directory = result == 0 && S_ISDIR(status.st_mode);
    if (*directory) {
        gp_notifier_follow_plugins(files->notifier, path);
        result = stat(path, &status);
    }
    *now = result != 0 ? (signature){.failure = errno}
                       : (signature){0,
                                     (gint64)status.st_dev,
                                     (gint64)status.st_ino,
                                     status.st_size,
                                     nanoseconds(status.st_mtim),
                                     nanoseconds(status.st_ctim)};
    return activity;
}

static gp_digest digest_of_listing(const GPtrArray *paths) {
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    for (guint i = 0; i < paths->len; i++)
        gp_checksum_add(checksum, paths->pdata[i]);
    return gp_checksum_finish(checksum);
}

// Whether the system refused to read a file. It may only have been short of something, such as
// descriptors, and no notification says when that is over.
static gboolean is_refused(const gp_file *file) {
    return gp_error_status(file->error) == PLUGIN_ERROR_SYSTEM;
}

static void read_again(record *r, const char *path, gboolean directory, size_t limit) {
    gp_file *file = &r->file;
    const gint64 tick = r->seen.changed % 1000000000 ? FINE_TICK : COARSE_TICK;
    r->read = r->seen;
    r->trusted = g_get_real_time() - r->read.changed / 1000 > tick;
    clear_file(file);
    file->exists = r->read.failure != ENOENT && r->read.failure != ENOTDIR;
    if (r->read.failure)
        gp_fail_errno_in(&file->error, (int)r->read.failure, path, "cannot open it");
    else if (directory)
        file->plugins = gp_list_plugins(path, &file->error);
    else
        file->text = gp_read_input(path, limit, &file->version, &file->error);

    if (file->plugins) {
        file->version = digest_of_listing(file->plugins);
    } else if (!file->exists) {
        file->version = (gp_digest){"absent"};
    } else if (!file->text) {
        file->version = gp_digest_of(&r->read, sizeof r->read);
    }
    r->refusals = is_refused(file) ? r->refusals + 1 : 0;
    r->trusted &= !r->refusals;
}

const gp_file *gp_files_look(gp_files *files, const char *path, size_t limit) {
    record *r = g_hash_table_lookup(files->records, path);
    if (!r) {
        r = g_new0(record, 1);
        g_hash_table_insert(files->records, g_strdup(path), r);
    }
    if (r->scan == files->scan)
        return &r->file;
    r->scan = files->scan;

    signature now;
    gboolean directory = FALSE;
    const gp_activity activity = examine(files, path, &now, &directory);
    if (memcmp(&now, &r->seen, sizeof now) != 0) {
        r->seen = now;
        r->seen_at = g_get_monotonic_time();
    }
    const gboolean differs = memcmp(&now, &r->read, sizeof now) != 0;
    const gint64 wait = differs && files->polled && !directory && !now.failure
                            ? r->seen_at + SECOND_LOOK - g_get_monotonic_time()
                            : 0;
    if (wait > 0)
        gp_notifier_wake(files->notifier, wait);
    r->file.busy = activity == GP_ACTIVITY_WRITING || wait > 0;
    if (r->file.busy)
        r->trusted = FALSE;
    else if (differs || !r->trusted || activity == GP_ACTIVITY_WRITTEN)
        read_again(r, path, directory, limit);
    if (r->refusals)
        gp_notifier_wake(files->notifier, gp_retry_short_pause(r->refusals));
    return &r->file;
}

gp_freshness gp_files_compare(gp_files *files, const GArray *inputs, size_t limit) {
    gp_freshness all = GP_INPUTS_SAME;
    for (guint i = 0; inputs && i < inputs->len; i++) {
        const gp_input *input = &g_array_index(inputs, gp_input, i);
        const gp_file *file = gp_files_look(files, input->path, limit);
        const gboolean same =
            is_refused(file) ||
            (*input->digest.text ? g_str_equal(input->digest.text, file->version.text)
                                 : !file->text);
        all = MAX(all, file->busy ? GP_INPUTS_BUSY : same ? GP_INPUTS_SAME : GP_INPUTS_CHANGED);
    }
    return all;
}
