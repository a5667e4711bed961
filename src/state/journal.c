#include "state/journal.h"

#include "base/descriptor.h"
#include "base/error.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define HEADING "gpuplug-state "
#define JOURNAL "journal"
#define NEW_JOURNAL "journal.new"
#define FAULT "fault"

enum { FORMAT = 1, SUM_LENGTH = 16, FAULT_SIZE = 512, FAULT_DIGITS = 20, SLACK = 64 * 1024 };

// The end of what counts in the file.
typedef struct position {
    size_t size;
    char sum[SUM_LENGTH + 1]; // of its last line
} position;

struct gp_journal {
    char *directory, *path;
    int directory_fd, fd, fault_fd;
    json_t *entries;
    position end;
    gboolean untidy;   // the file may go on past `end`, or its name may not be on the disk yet
    gboolean behind;   // the file lacks some of `entries`
    size_t long_size;  // past which it is due to be written anew
    position previous; // `end` before the latest append,
    json_t *undo;      // and the delta that takes that back
};

static void apply(json_t *entries, json_t *delta) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(delta, key, value) {
        if (json_is_null(value))
            json_object_del(entries, key);
        else
            json_object_set(entries, key, value);
    }
}

// Each sum covers the one before, so a line that is lost or out of place shows too.
static void advance(position *at, const char *json, size_t size) {
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)at->sum, -1);
    g_checksum_update(checksum, (const guchar *)json, (gssize)size);
    g_strlcpy(at->sum, g_checksum_get_string(checksum), sizeof at->sum);
    at->size += SUM_LENGTH + strlen(" ") + size + strlen("\n");
}

static int add_text(const char *text, size_t size, void *line) {
    g_string_append_len(line, text, (gssize)size);
    return 0;
}

static void add_line(GString *text, const json_t *delta, position *at) {
    g_autoptr(GString) json = g_string_new(NULL);
    json_dump_callback(delta, add_text, json, JSON_COMPACT);
    advance(at, json->str, json->len);
    g_string_append_printf(text, "%s ", at->sum);
    g_string_append_c(g_string_append_len(text, json->str, (gssize)json->len), '\n');
}

static gboolean write_durably(int fd, const char *data, size_t size, size_t offset) {
    for (size_t done = 0; done < size;) {
        const ssize_t written =
            TEMP_FAILURE_RETRY(pwrite(fd, data + done, size - done, (off_t)(offset + done)));
        if (written < 0)
            return FALSE;
        done += (size_t)written;
    }
    return fdatasync(fd) == 0;
}

static gboolean tidy(gp_journal *journal) {
    journal->untidy = ftruncate(journal->fd, (off_t)journal->end.size) != 0 ||
                      fdatasync(journal->fd) != 0 || fsync(journal->directory_fd) != 0;
    return !journal->untidy;
}

void gp_journal_put_off(gp_journal *journal, json_t *delta) {
    apply(journal->entries, delta);
    journal->behind = TRUE;
}

gboolean gp_journal_append(gp_journal *journal, json_t *delta, size_t limit, GError **error) {
    if (journal->behind && !gp_journal_rewrite(journal, journal->entries, error))
        return FALSE;
    g_autoptr(GString) line = g_string_new(NULL);
    position end = journal->end;
    add_line(line, delta, &end);
    if (end.size > limit)
        return gp_fail_at(error, PLUGIN_ERROR_LIMIT, GP_IN_FILE(journal->path),
                          "the change was not made, since the state would have %zu bytes, and the "
                          "limit is %zu; unload something, or keep fewer versions",
                          end.size, limit);
    if ((journal->untidy && !tidy(journal)) ||
        !write_durably(journal->fd, line->str, line->len, journal->end.size)) {
        const int number = errno;
        tidy(journal);
        return gp_fail_at(error, PLUGIN_ERROR_SYSTEM, GP_IN_FILE(journal->path),
                          "the change was not made, since it cannot be recorded: %s",
                          g_strerror(number));
    }
    json_object_clear(journal->undo);
    for (void *i = json_object_iter(delta); i; i = json_object_iter_next(delta, i)) {
        json_t *old = json_object_get(journal->entries, json_object_iter_key(i));
        json_object_set(journal->undo, json_object_iter_key(i), old ? old : json_null());
    }
    apply(journal->entries, delta);
    journal->previous = journal->end;
    journal->end = end;
    return TRUE;
}

void gp_journal_retract(gp_journal *journal) {
    apply(journal->entries, journal->undo);
    journal->end = journal->previous;
    tidy(journal);
}

gboolean gp_journal_is_long(const gp_journal *journal) {
    return journal->end.size > journal->long_size;
}

static int open_in(const gp_journal *journal, const char *name, int flags) {
    return GP_OPEN(openat(journal->directory_fd, name,
                          flags | O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, S_IRUSR | S_IWUSR));
}

gboolean gp_journal_rewrite(gp_journal *journal, json_t *entries, GError **error) {
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, HEADING "%d\n", FORMAT);
    position end = {.size = text->len};
    add_line(text, entries, &end);
    const int at = journal->directory_fd;
    const int fd = open_in(journal, NEW_JOURNAL, O_CREAT | O_EXCL);
    if (fd < 0 || !write_durably(fd, text->str, text->len, 0) ||
        renameat(at, NEW_JOURNAL, at, JOURNAL) != 0) {
        const int number = errno;
        gp_close(fd);
        unlinkat(at, NEW_JOURNAL, 0);
        journal->long_size = journal->end.size + SLACK;
        return gp_fail_errno_in(error, number, journal->path, "cannot write it");
    }
    gp_close(journal->fd);
    journal->fd = fd;
    journal->end = end;
    journal->long_size = 2 * end.size + SLACK;
    journal->untidy = fsync(at) != 0;
    journal->behind = FALSE;
    json_incref(entries);
    json_decref(journal->entries);
    journal->entries = entries;
    return TRUE;
}

// What is in the directory is run as code, so nobody else may be able to put it there.
static gboolean check_private(int fd, const char *path, GError **error) {
    struct stat status;
    if (fstat(fd, &status) != 0)
        return gp_fail_errno_in(error, errno, path, "cannot look at it");
    if (status.st_uid != geteuid())
        return gp_fail_at(error, PLUGIN_ERROR_SYSTEM, GP_IN_FILE(path),
                          "another user owns this, so it cannot hold the state, which is code");
    return !(status.st_mode & (S_IWGRP | S_IWOTH)) ||
           gp_fail_at(error, PLUGIN_ERROR_SYSTEM, GP_IN_FILE(path),
                      "others can write to this, so it cannot hold the state, which is code; use "
                      "chmod go-w");
}

static gboolean lock_directory(gp_journal *journal, GError **error) {
    const char *directory = journal->directory;
    if (g_mkdir_with_parents(directory, S_IRWXU) == 0)
        journal->directory_fd = GP_OPEN(open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (journal->directory_fd < 0)
        return gp_fail_errno_in(error, errno, directory, "cannot use it as the state directory");
    if (!check_private(journal->directory_fd, directory, error))
        return FALSE;
    if (flock(journal->directory_fd, LOCK_EX | LOCK_NB) == 0)
        return TRUE;
    if (errno != EWOULDBLOCK)
        return gp_fail_errno_in(error, errno, directory, "cannot lock it");
    return gp_fail_at(error, PLUGIN_ERROR_BUSY, GP_IN_FILE(directory),
                      "this state directory is in use; each process and runtime needs its own");
}

static gboolean refuse_damage(const gp_journal *journal, unsigned line, const char *what,
                              GError **error) {
    gp_fail_at(error, PLUGIN_ERROR_SYSTEM, &(gp_location){journal->path, line, 0},
               "the state is damaged: %s", what);
    if (line > 2)
        gp_error_note(error, NULL, "its first %u lines alone are a whole, earlier state", line - 1);
    gp_error_note(
        error, NULL,
        "nothing was changed; put a backup in its place, or move %s aside to start afresh",
        journal->directory);
    return FALSE;
}

static gboolean read_heading(gp_journal *journal, const char *text, GError **error) {
    const char *digits = g_str_has_prefix(text, HEADING) ? strchr(text, ' ') + 1 : "";
    const size_t count = strspn(digits, "0123456789");
    const guint64 format = g_ascii_strtoull(digits, NULL, 10);
    if (!count || digits[count] != '\n' || !format)
        return refuse_damage(journal, 1, "this is not the heading of a journal", error);
    journal->end.size = strlen(HEADING) + count + 1;
    return format <= FORMAT ||
           gp_fail_at(error, PLUGIN_ERROR_UNSUPPORTED, GP_IN_FILE(journal->path),
                      "state format %" G_GUINT64_FORMAT
                      " needs a newer gpuplug; this one reads format %d",
                      format, FORMAT);
}

// `size` does not count the line's end.
static gboolean read_line(gp_journal *journal, const char *line, size_t size) {
    if (size <= SUM_LENGTH || line[SUM_LENGTH] != ' ')
        return FALSE;
    position end = journal->end;
    advance(&end, line + SUM_LENGTH + 1, size - SUM_LENGTH - 1);
    json_auto_t *delta = memcmp(line, end.sum, SUM_LENGTH) == 0
                             ? json_loadb(line + SUM_LENGTH + 1, size - SUM_LENGTH - 1, 0, NULL)
                             : NULL;
    if (!json_is_object(delta))
        return FALSE;
    apply(journal->entries, delta);
    journal->end = end;
    return TRUE;
}

static gboolean read_journal(gp_journal *journal, char **warning, GError **error) {
    g_autoptr(GBytes) bytes = gp_read_file(journal->path, G_MAXSSIZE, error);
    size_t size = 0;
    const char *text = bytes ? g_bytes_get_data(bytes, &size) : NULL;
    if (!bytes || !read_heading(journal, size ? text : "", error))
        return FALSE;
    unsigned line = 2;
    for (const char *end = NULL;
         (end = memchr(text + journal->end.size, '\n', size - journal->end.size)); line++) {
        const char *start = text + journal->end.size;
        if (!read_line(journal, start, (size_t)(end - start)))
            return refuse_damage(journal, line, "this line does not match its checksum", error);
        if (line == 2)
            journal->long_size = 2 * journal->end.size + SLACK;
    }
    // The first two lines come into being together, by a rename.
    if (line == 2)
        return refuse_damage(journal, line, "the file is cut short", error);
    if (journal->end.size == size)
        return TRUE;
    *warning = g_strdup_printf("%s:%u: warning: this line is unfinished, as when a process ends in "
                               "the middle of a change; the state is the one before it",
                               journal->path, line);
    tidy(journal);
    return TRUE;
}

// A new directory's own name has to reach the disk too.
static gboolean start_journal(gp_journal *journal, GError **error) {
    if (faccessat(journal->directory_fd, FAULT, F_OK, 0) == 0)
        return refuse_damage(journal, 0, "this file is missing", error);
    const int parent = GP_OPEN(openat(journal->directory_fd, "..", O_RDONLY | O_CLOEXEC));
    if (parent >= 0)
        fsync(parent);
    gp_close(parent);
    return gp_journal_rewrite(journal, journal->entries, error);
}

static gboolean open_journal(gp_journal *journal, char **warning, GError **error) {
    unlinkat(journal->directory_fd, NEW_JOURNAL, 0);
    journal->fd = open_in(journal, JOURNAL, 0);
    if (journal->fd >= 0)
        return check_private(journal->fd, journal->path, error) &&
               read_journal(journal, warning, error);
    return errno == ENOENT ? start_journal(journal, error)
                           : gp_fail_errno_in(error, errno, journal->path, "cannot open it");
}

static gboolean write_fault(const gp_journal *journal, guint64 number, const char *slot) {
    char text[FAULT_SIZE];
    memset(text, '\n', sizeof text);
    for (int digit = FAULT_DIGITS - 1; digit >= 0; digit--, number /= 10)
        text[digit] = (char)('0' + number % 10);
    for (size_t at = FAULT_DIGITS + 1; slot && *slot && at < sizeof text - 1; at++)
        text[at] = *slot++;
    return write_durably(journal->fault_fd, text, sizeof text, 0);
}

void gp_journal_mark_fault(const gp_journal *journal, guint64 number, const char *slot) {
    const int saved = errno;
    write_fault(journal, number, slot);
    errno = saved;
}

guint64 gp_journal_read_fault(const gp_journal *journal, char **slot) {
    char text[FAULT_SIZE + 1] = "";
    const gboolean whole = pread(journal->fault_fd, text, FAULT_SIZE, 0) == FAULT_SIZE;
    const char *name = text + FAULT_DIGITS + 1;
    *slot = g_strndup(name, strcspn(name, "\n"));
    return whole ? g_ascii_strtoull(text, NULL, 10) : 0;
}

static gboolean open_fault(gp_journal *journal, GError **error) {
    g_autofree char *path = g_build_filename(journal->directory, FAULT, NULL);
    journal->fault_fd = open_in(journal, FAULT, O_CREAT);
    if (journal->fault_fd < 0)
        return gp_fail_errno_in(error, errno, path, "cannot open it");
    char text[FAULT_SIZE + 1] = "";
    if (pread(journal->fault_fd, text, FAULT_SIZE, 0) == FAULT_SIZE)
        return strspn(text, "0123456789") == FAULT_DIGITS ||
               gp_fail_at(error, PLUGIN_ERROR_SYSTEM, GP_IN_FILE(path),
                          "the state is damaged: this holds no count of faults; if it is removed, "
                          "only a fault that ended the last run is forgotten");
    return (write_fault(journal, 0, NULL) && fsync(journal->directory_fd) == 0) ||
           gp_fail_errno_in(error, errno, path, "cannot write it");
}

gp_journal *gp_journal_open(const char *directory, char **warning, GError **error) {
    g_autoptr(gp_journal) journal = g_new(gp_journal, 1);
    *journal = (gp_journal){.directory = g_strdup(directory),
                            .path = g_build_filename(directory, JOURNAL, NULL),
                            .directory_fd = -1,
                            .fd = -1,
                            .fault_fd = -1,
                            .entries = json_object(),
                            .undo = json_object()};
    return lock_directory(journal, error) && open_journal(journal, warning, error) &&
                   open_fault(journal, error)
               ? g_steal_pointer(&journal)
               : NULL;
}

void gp_journal_free(gp_journal *journal) {
    // A helper that is being started has a copy of the descriptor, which would keep the lock.
    if (journal->directory_fd >= 0)
        flock(journal->directory_fd, LOCK_UN);
    gp_close(journal->fault_fd);
    gp_close(journal->fd);
    gp_close(journal->directory_fd);
    json_decref(journal->undo);
    json_decref(journal->entries);
    g_free(journal->path);
    g_free(journal->directory);
    g_free(journal);
}

json_t *gp_journal_entries(const gp_journal *journal) {
    return journal->entries;
}
