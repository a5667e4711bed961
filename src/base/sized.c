#include "base/sized.h"

#include "base/error.h"

#include <sched.h>
#include <string.h>

gboolean gp_sized_read(void *ours, size_t size, const void *theirs, const char *what,
                       GError **error) {
    enum { LARGEST = 4096 };
    memset(ours, 0, size);
    if (theirs) {
        const size_t given = *(const size_t *)theirs;
        if (given < sizeof given || given > LARGEST)
            return gp_fail(error, PLUGIN_ERROR_ARGUMENT,
                           "the size field of a %s is %zu; set it to the struct's size", what,
                           given);
        for (size_t i = size; i < given; i++) {
            if (((const char *)theirs)[i])
                return gp_fail(error, PLUGIN_ERROR_UNSUPPORTED,
                               "a %s sets a field that this release of gpuplug lacks", what);
        }
        memcpy(ours, theirs, MIN(size, given));
    }
    *(size_t *)ours = size;
    return TRUE;
}

static size_t usable_cores(void) {
    cpu_set_t set;
    return sched_getaffinity(0, sizeof set, &set) == 0 ? (size_t)CPU_COUNT(&set)
                                                       : g_get_num_processors();
}

static void by_default(size_t *limit, size_t value) {
    // The ceiling keeps sums and conversions to microseconds from overflowing.
    *limit = *limit ? MIN(*limit, (size_t)1 << 50) : value;
}

gboolean gp_limits_read(plugin_limits *ours, const plugin_limits *theirs, GError **error) {
    const size_t mebibyte = (size_t)1 << 20;
    if (!gp_sized_read(ours, sizeof *ours, theirs, "plugin_limits", error))
        return FALSE;
    by_default(&ours->source_bytes, 16 * mebibyte);
    by_default(&ours->object_bytes, 1024 * mebibyte);
    by_default(&ours->include_depth, 100);
    by_default(&ours->manifest_bytes, 4 * mebibyte);
    by_default(&ours->manifest_depth, 32);
    by_default(&ours->manifest_nodes, 1000000);
    by_default(&ours->plugins, 5000);
    by_default(&ours->compile_ms, 120000);
    by_default(&ours->compile_bytes, 8192 * mebibyte);
    by_default(&ours->trial_ms, 10000);
    by_default(&ours->park_ms, 1000);
    by_default(&ours->prepared_ms, 10000);
    by_default(&ours->versions, 10);
    by_default(&ours->state_bytes, 256 * mebibyte);
    by_default(&ours->cache_bytes, 1024 * mebibyte);
    by_default(&ours->workers, usable_cores());
    return TRUE;
}
