#include "control/followers.h"

#include "api/transaction.h"
#include "base/descriptor.h"

#include <errno.h>
#include <sys/eventfd.h>

// Half of the socket's places stay free for requests.
enum { MOST_FOLLOWERS = 16, MOST_BEHIND = 1 << 20 };

struct gp_event_queue {
    plugin_runtime *runtime;
    int fd;
    GMutex lock; // for the rest; no other is taken under it
    GString *lines;
    gboolean overflowed;
};

static void add_event(const plugin_event *event, void *data) {
    static const char *const kinds[] = {
        [PLUGIN_EVENT_WARNING] = "warning", [PLUGIN_EVENT_ERROR] = "error",
        [PLUGIN_EVENT_LOADED] = "loaded",   [PLUGIN_EVENT_UNLOADED] = "unloaded",
        [PLUGIN_EVENT_MISSING] = "missing", [PLUGIN_EVENT_COMMITTED] = "committed",
        [PLUGIN_EVENT_INLINED] = "inlined", [PLUGIN_EVENT_FAULT] = "fault",
        [PLUGIN_EVENT_CHANGED] = "changed", [PLUGIN_EVENT_HELD] = "held",
        [PLUGIN_EVENT_MENDED] = "mended",
    };
    gp_event_queue *queue = data;
    if (event->kind >= G_N_ELEMENTS(kinds) || !kinds[event->kind])
        return;
    json_auto_t *object =
        json_pack("{ss so so so so}", "event", kinds[event->kind], "time",
                  gp_json_time(event->time), "subject", gp_json_text(event->subject), "origin",
                  gp_json_text(event->origin), "message", gp_json_text(event->message));
    g_autofree char *line = gp_reply_line(object);
    g_mutex_lock(&queue->lock);
    queue->overflowed |= queue->lines->len > MOST_BEHIND;
    if (!queue->overflowed)
        g_string_append(queue->lines, line);
    g_mutex_unlock(&queue->lock);
    eventfd_write(queue->fd, 1);
}

gp_event_queue *gp_event_queue_new(plugin_runtime *runtime, json_t **failure) {
    const int fd = GP_OPEN(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
    if (fd < 0) {
        gp_refuse(failure, PLUGIN_ERROR_SYSTEM, "cannot make a descriptor: %s", g_strerror(errno));
        return NULL;
    }
    gp_event_queue *queue = g_new(gp_event_queue, 1);
    *queue = (gp_event_queue){.runtime = runtime, .fd = fd, .lines = g_string_new(NULL)};
    g_mutex_init(&queue->lock);
    if (gp_follow_events(runtime, add_event, queue, MOST_FOLLOWERS))
        return queue;
    gp_event_queue_free(queue);
    gp_refuse(failure, PLUGIN_ERROR_BUSY, "%d clients follow the events already", MOST_FOLLOWERS);
    return NULL;
}

void gp_event_queue_free(gp_event_queue *queue) {
    gp_unfollow_events(queue->runtime, queue);
    gp_close(queue->fd);
    g_string_free(queue->lines, TRUE);
    g_mutex_clear(&queue->lock);
    g_free(queue);
}

int gp_event_queue_fd(const gp_event_queue *queue) {
    return queue->fd;
}

char *gp_event_queue_take(gp_event_queue *queue, gboolean *overflowed) {
    eventfd_read(queue->fd, &(eventfd_t){0});
    g_mutex_lock(&queue->lock);
    char *lines = g_string_free(queue->lines, FALSE);
    queue->lines = g_string_new(NULL);
    *overflowed = queue->overflowed;
    g_mutex_unlock(&queue->lock);
    return lines;
}
