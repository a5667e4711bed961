#include "processes.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// Places in /proc/PID/stat, counted from the field after the program's name.
enum { STAT_STATE = 0, STAT_PARENT = 1, STAT_USER_TIME = 11, STAT_SYSTEM_TIME = 12 };

typedef struct process_status {
    bool alive, worker;
    GPid parent;
    double seconds;
} process_status;

static process_status status_of(GPid pid) {
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", pid);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL) || !strrchr(text, ')'))
        return (process_status){0};
    g_auto(GStrv) fields = g_strsplit(strrchr(text, ')') + 2, " ", -1);
    const double ticks = g_ascii_strtod(fields[STAT_USER_TIME], NULL) +
                         g_ascii_strtod(fields[STAT_SYSTEM_TIME], NULL);
    return (process_status){.alive = !strchr("ZX", fields[STAT_STATE][0]),
                            .worker = strstr(text, "(gpuplug-worker)") != NULL,
                            .parent = (GPid)g_ascii_strtoll(fields[STAT_PARENT], NULL, 10),
                            .seconds = ticks / (double)sysconf(_SC_CLK_TCK)};
}

bool is_alive(GPid pid) {
    return status_of(pid).alive;
}

GArray *workers_of(GPid parent) {
    GArray *workers = g_array_new(FALSE, FALSE, sizeof(GPid));
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    for (const char *name; (name = g_dir_read_name(processes));) {
        const GPid pid = (GPid)g_ascii_strtoll(name, NULL, 10);
        const process_status status = status_of(pid);
        if (status.alive && status.worker && status.parent == parent)
            g_array_append_val(workers, pid);
    }
    return workers;
}

unsigned count_workers(GPid parent) {
    g_autoptr(GArray) workers = workers_of(parent);
    return workers->len;
}

GPid busy_worker(GPid parent, double seconds) {
    g_autoptr(GArray) workers = workers_of(parent);
    for (guint i = 0; i < workers->len; i++)
        if (status_of(g_array_index(workers, GPid, i)).seconds >= seconds)
            return g_array_index(workers, GPid, i);
    return 0;
}

static void lead_a_group(G_GNUC_UNUSED gpointer unused) {
    setpgid(0, 0);
}

loader loader_start(const char *const *wrapper, const char *cache, const char *plugin) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (; wrapper && *wrapper; wrapper++)
        g_strv_builder_add(builder, *wrapper);
    g_strv_builder_add(builder, LOADER);
    g_strv_builder_add(builder, cache);
    g_strv_builder_add(builder, plugin);
    g_auto(GStrv) command = g_strv_builder_end(builder);
    loader process = {0};
    assert_true(g_spawn_async_with_pipes(
        NULL, command, NULL, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH, lead_a_group, NULL,
        &process.pid, NULL, &process.output, NULL, NULL));
    return process;
}

char *loader_finish(loader process) {
    g_autoptr(GIOChannel) channel = g_io_channel_unix_new(process.output);
    g_io_channel_set_close_on_unref(channel, TRUE);
    char *text = NULL;
    gsize size = 0;
    assert_int_equal(g_io_channel_read_to_end(channel, &text, &size, NULL), G_IO_STATUS_NORMAL);
    assert_int_equal(waitpid(process.pid, NULL, 0), process.pid);
    return g_strchomp(text);
}
