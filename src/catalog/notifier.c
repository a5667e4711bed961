#include "catalog/notifier.h"

#include "base/containers.h"
#include "base/descriptor.h"
#include "base/error.h"
#include "catalog/listing.h"

#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/timerfd.h>
#include <unistd.h>

// In microseconds. How long things must be quiet depends on what is likely to follow.
enum {
    QUIET_AFTER_SAVE = 5000,
    QUIET_AFTER_SEVERAL = 50000,  // the rest of a checkout or a copy
    QUIET_AFTER_REMOVAL = 150000, // the file's replacement, or the removal of its directory
    LONGEST_BURST = 2000000,
    LONGEST_WRITE_PAUSE = 5000000, // then a file counts as complete although it is open
    DEFAULT_PERIOD = 1000000,
};
enum { MOST_LINKS = 40 };

#define NEVER G_MAXINT64
#define ARRIVALS (IN_CREATE | IN_MOVED_TO)
#define REMOVALS (IN_DELETE | IN_MOVED_FROM)
#define NAME_EVENTS (ARRIVALS | REMOVALS | IN_ATTRIB | IN_ONLYDIR | IN_EXCL_UNLINK | IN_MASK_ADD)
#define WRITE_EVENTS (IN_MODIFY | IN_CLOSE_WRITE)

// A name in a watched directory.
typedef struct entry {
    guint64 followed;  // the last scan that did
    guint64 touched;   // the scan after which it last had an event
    guint64 counted;   // the same for `names` and `removals`
    gint64 open_until; // it counts as being written until then
    gboolean created;  // and nothing more so far, as for a link or a file that is still empty
    gboolean removed;  // since that scan
} entry;

typedef struct watch {
    int descriptor;
    char *path; // without symbolic links, as of the scan `followed`
    GHashTable *entries;
    guint64 followed, plugins_followed;
    gboolean writes; // whether it reports them
    gboolean remote;
} watch;

struct gp_notifier {
    int epoll, inotify, timer;
    GHashTable *watches;  // by descriptor
    GHashTable *resolved; // a directory's path -> its watch or NULL, during one scan
    guint64 scan;
    gint64 period;             // as asked for, or 0
    gboolean may_miss_changes; // notifications may miss something that the last scan followed
    gint64 poll_at, wake_at, writers_at;
    // The events since the last scan began.
    gint64 first_event, last_event;
    unsigned names, removals;
};

static void free_watch(void *data) {
    watch *w = data;
    g_hash_table_unref(w->entries);
    g_free(w->path);
    g_free(w);
}

static gboolean poll_for(const gp_notifier *n, int fd) {
    return epoll_ctl(n->epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN}) == 0;
}

gp_notifier *gp_notifier_new(unsigned rescan_ms, GError **error) {
    gp_notifier *n = g_new0(gp_notifier, 1);
    n->watches = g_hash_table_new_full(NULL, NULL, NULL, free_watch);
    n->resolved = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    n->period = (gint64)rescan_ms * 1000;
    n->poll_at = n->wake_at = n->writers_at = NEVER;
    // A user has few inotify instances. Without one, the timer does the work.
    n->inotify = GP_OPEN(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
    n->epoll = GP_OPEN(epoll_create1(EPOLL_CLOEXEC));
    n->timer = GP_OPEN(timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC));
    if (n->epoll < 0 || n->timer < 0 || !poll_for(n, n->timer) ||
        (n->inotify >= 0 && !poll_for(n, n->inotify))) {
        gp_fail_errno(error, errno, "cannot watch files");
        g_clear_pointer(&n, gp_notifier_free);
    }
    return n;
}

void gp_notifier_free(gp_notifier *n) {
    const int descriptors[] = {n->epoll, n->inotify, n->timer};
    for (size_t i = 0; i < G_N_ELEMENTS(descriptors); i++) {
        if (descriptors[i] >= 0)
            gp_close(descriptors[i]);
    }
    g_hash_table_unref(n->resolved);
    g_hash_table_unref(n->watches);
    g_free(n);
}

int gp_notifier_fd(const gp_notifier *n) {
    return n->epoll;
}

static entry *entry_of(watch *w, const char *name) {
    entry *e = g_hash_table_lookup(w->entries, name);
    if (!e) {
        e = g_new0(entry, 1);
        g_hash_table_insert(w->entries, g_strdup(name), e);
    }
    return e;
}

static void note_event_time(gp_notifier *n, gint64 now) {
    if (!n->first_event)
        n->first_event = now;
    n->last_event = now;
}

static void note_change(gp_notifier *n, entry *e, uint32_t mask, gint64 now) {
    const gboolean was_open = e->open_until > now && !e->created;
    e->touched = n->scan;
    if (!(mask & IN_ATTRIB)) {
        e->created = (mask & IN_CREATE) != 0;
        e->open_until = mask & (IN_CREATE | IN_MODIFY) ? now + LONGEST_WRITE_PAUSE : 0;
    }
    // The progress of a slow copy must not hold up other files.
    if (was_open && (mask & IN_MODIFY))
        return;
    if (e->counted != n->scan) {
        e->counted = n->scan;
        e->removed = FALSE;
        n->names++;
    }
    if (mask & (ARRIVALS | REMOVALS)) {
        n->removals -= e->removed;
        e->removed = (mask & REMOVALS) != 0;
        n->removals += e->removed;
    }
    note_event_time(n, now);
}

// Events were lost, perhaps among them the closing of a file.
static void note_overflow(gp_notifier *n, gint64 now) {
    GP_EACH_VALUE(const watch, w, n->watches) {
        GP_EACH_VALUE(entry, e, w->entries) {
            note_change(n, e, IN_CLOSE_WRITE, now);
        }
    }
}

static void note_event(gp_notifier *n, const struct inotify_event *event, gint64 now) {
    watch *w = g_hash_table_lookup(n->watches, GINT_TO_POINTER(event->wd));
    if (event->mask & IN_Q_OVERFLOW)
        note_overflow(n, now);
    else if (w && (event->mask & (IN_IGNORED | IN_UNMOUNT)))
        note_event_time(n, now);
    else if (w && event->len &&
             (g_hash_table_contains(w->entries, event->name) ||
              (w->plugins_followed == n->scan && gp_is_plugin_name(event->name))))
        note_change(n, entry_of(w, event->name), event->mask, now);
}

static void drain(gp_notifier *n) {
    // Bounded, so that a busy neighbour in a watched directory cannot keep the thread here.
    enum { MOST_READS = 256 };
    _Alignas(struct inotify_event) char buffer[16384];
    for (int i = 0; i < MOST_READS; i++) {
        const ssize_t size = read(n->inotify, buffer, sizeof buffer);
        if (size <= 0)
            break;
        const gint64 now = g_get_monotonic_time();
        for (const char *at = buffer; at < buffer + size;) {
            const struct inotify_event *event = (const void *)at;
            note_event(n, event, now);
            at += sizeof *event + event->len;
        }
    }
}

static gint64 deadline(const gp_notifier *n) {
    if (!n->first_event)
        return MIN(MIN(n->wake_at, n->poll_at), n->writers_at);
    const gint64 quiet = n->removals     ? QUIET_AFTER_REMOVAL
                         : n->names == 1 ? QUIET_AFTER_SAVE
                                         : QUIET_AFTER_SEVERAL;
    return MIN(n->last_event + quiet, n->first_event + LONGEST_BURST);
}

// Setting the timer also clears its readiness.
static void arm(const gp_notifier *n) {
    const gint64 at = deadline(n);
    struct itimerspec timer = {0};
    if (at != NEVER)
        timer.it_value = (struct timespec){at / G_USEC_PER_SEC, at % G_USEC_PER_SEC * 1000};
    timerfd_settime(n->timer, TFD_TIMER_ABSTIME, &timer, NULL);
}

gboolean gp_notifier_due(gp_notifier *n) {
    drain(n);
    arm(n);
    return deadline(n) <= g_get_monotonic_time();
}

void gp_notifier_wake(gp_notifier *n, gint64 delay) {
    const gint64 at = g_get_monotonic_time() + delay;
    n->wake_at = MIN(n->wake_at, at);
    arm(n);
}

// Whether other machines can change a directory's files, which inotify does not see.
static gboolean is_remote(const char *path) {
    static const uint32_t kinds[] = {
        0x00006969, 0x0000517B, 0xFF534D42, 0xFE534D42, // NFS, and three of SMB
        0x65735546, 0x01021997, 0x00C36400, 0x5346414F, // FUSE, 9P, Ceph, OpenAFS
        0x6B414653, 0x0BD00BD0, 0x47504653, 0x19830326, // kAFS, Lustre, GPFS, BeeGFS
        0x7461636F, 0x01161970, 0xAAD7AAEA, 0x786F4256, // OCFS2, GFS2, PanFS, VirtualBox
    };
    struct statfs status;
    if (statfs(path, &status) != 0)
        return FALSE;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if ((uint32_t)status.f_type == kinds[i])
            return TRUE;
    }
    return FALSE;
}

// Watches a directory; NULL if `path` is not one. A directory that cannot be watched gets a
// stand-in, so that paths still resolve through it.
static watch *add_watch(gp_notifier *n, const char *path) {
    int descriptor = inotify_add_watch(n->inotify, path, NAME_EVENTS);
    if (descriptor < 0) {
        if (!g_file_test(path, G_FILE_TEST_IS_DIR))
            return NULL;
        descriptor = -2 - (int)g_hash_table_size(n->resolved);
    }
    watch *w = g_hash_table_lookup(n->watches, GINT_TO_POINTER(descriptor));
    if (!w) {
        w = g_new0(watch, 1);
        w->descriptor = descriptor;
        w->entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
        w->remote = is_remote(path);
        g_hash_table_insert(n->watches, GINT_TO_POINTER(descriptor), w);
    }
    if (w->followed != n->scan) {
        g_free(w->path);
        w->path = g_strdup(path);
        w->followed = n->scan;
    }
    return w;
}

// Asks for events about writes in a directory. Those that a path only passes through do without
// them, since there can be many.
static void report_writes(gp_notifier *n, watch *w) {
    if (!w->writes && w->descriptor >= 0)
        w->writes = inotify_add_watch(n->inotify, w->path, NAME_EVENTS | WRITE_EVENTS) >= 0;
    n->may_miss_changes |= !w->writes || w->remote;
}

static watch *follow_directory(gp_notifier *n, const char *path, int links);

// Follows the last part of `path` in the directory `*parent`, which is NULL if there is none.
static entry *follow_name(gp_notifier *n, const char *path, int links, watch **parent) {
    g_autofree char *directory = g_path_get_dirname(path);
    *parent = follow_directory(n, directory, links);
    if (!*parent)
        return NULL;
    entry *e = entry_of(*parent, strrchr(path, '/') + 1);
    e->followed = n->scan;
    return e;
}

// The path that the symbolic link `path` in `parent` stands for, or NULL.
static char *link_target(const watch *parent, const char *path) {
    g_autofree char *target = g_file_read_link(path, NULL);
    if (!target || g_path_is_absolute(target))
        return g_steal_pointer(&target);
    return g_build_filename(parent->path, target, NULL);
}

static watch *resolve_directory(gp_notifier *n, const char *path, int links) {
    if (g_str_equal(path, "/"))
        return add_watch(n, path);
    watch *parent = NULL;
    if (!follow_name(n, path, links, &parent))
        return NULL;
    const char *name = strrchr(path, '/') + 1;
    g_autofree char *real = g_canonicalize_filename(*name ? name : ".", parent->path);
    g_autofree char *target = link_target(parent, real);
    watch *w = NULL;
    if (!target)
        w = add_watch(n, real);
    else if (links < MOST_LINKS)
        w = follow_directory(n, target, links + 1);
    // What is awaited here is a directory's arrival, or the swap of a link.
    n->may_miss_changes |= (target || !w) && (parent->remote || parent->descriptor < 0);
    return w;
}

static watch *follow_directory(gp_notifier *n, const char *path, int links) {
    void *w = NULL;
    if (!g_hash_table_lookup_extended(n->resolved, path, NULL, &w)) {
        w = resolve_directory(n, path, links);
        g_hash_table_insert(n->resolved, g_strdup(path), w);
    }
    return w;
}

static gboolean is_open(const entry *e, const char *path) {
    if (!e->open_until || e->open_until <= g_get_monotonic_time())
        return FALSE;
    struct stat status;
    return !e->created || (lstat(path, &status) == 0 && S_ISREG(status.st_mode) && !status.st_size);
}

static gp_activity follow_file(gp_notifier *n, const char *path, gboolean link, int links) {
    watch *parent = NULL;
    const entry *e = follow_name(n, path, links, &parent);
    if (!e)
        return GP_ACTIVITY_NONE;
    report_writes(n, parent);
    if (is_open(e, path)) {
        n->writers_at = MIN(n->writers_at, e->open_until);
        return GP_ACTIVITY_WRITING;
    }
    const gp_activity own =
        e->touched && e->touched + 1 >= n->scan ? GP_ACTIVITY_WRITTEN : GP_ACTIVITY_NONE;
    g_autofree char *target = link && links < MOST_LINKS ? link_target(parent, path) : NULL;
    const gp_activity behind = target ? follow_file(n, target, TRUE, links + 1) : GP_ACTIVITY_NONE;
    return MAX(own, behind);
}

gp_activity gp_notifier_follow(gp_notifier *n, const char *path, gboolean link) {
    return follow_file(n, path, link, 0);
}

void gp_notifier_follow_plugins(gp_notifier *n, const char *directory) {
    watch *w = follow_directory(n, directory, 0);
    if (w) {
        report_writes(n, w);
        w->plugins_followed = n->scan;
    }
}

gboolean gp_notifier_begin(gp_notifier *n) {
    drain(n);
    const gboolean polled = !n->first_event && n->poll_at != NEVER;
    n->scan++;
    n->first_event = 0;
    n->names = n->removals = 0;
    n->wake_at = n->writers_at = NEVER;
    n->may_miss_changes = FALSE;
    return polled;
}

static gboolean is_stale_entry(void *name G_GNUC_UNUSED, void *value, void *notifier) {
    return ((const entry *)value)->followed != ((const gp_notifier *)notifier)->scan;
}

static gboolean sweep_watch(void *descriptor G_GNUC_UNUSED, void *value, void *notifier) {
    const watch *w = value;
    const gp_notifier *n = notifier;
    if (w->followed == n->scan && w->descriptor >= 0) {
        g_hash_table_foreach_remove(w->entries, is_stale_entry, notifier);
        return FALSE;
    }
    if (w->descriptor >= 0)
        inotify_rm_watch(n->inotify, w->descriptor);
    return TRUE;
}

gboolean gp_notifier_end(gp_notifier *n) {
    g_hash_table_remove_all(n->resolved);
    g_hash_table_foreach_remove(n->watches, sweep_watch, n);
    const gint64 period = n->period ? n->period : n->may_miss_changes ? DEFAULT_PERIOD : 0;
    n->poll_at = period ? g_get_monotonic_time() + period : NEVER;
    drain(n);
    arm(n);
    return !n->first_event;
}
