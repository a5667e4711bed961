#include "catalog/retry.h"

#include "base/error.h"

// Each pause is twice the one before. A compiler may crash on a file every time, so the timer gives
// up after seven minutes. Further attempts then wait for a change in the runtime.
enum { FIRST_PAUSE_US = 100000, SHORT_PAUSES = 6, TIMED_RETRIES = 12 };

static gint64 pause_after(unsigned failures, unsigned most) {
    return (gint64)FIRST_PAUSE_US << (CLAMP(failures, 1, most) - 1);
}

gint64 gp_retry_short_pause(unsigned failures) {
    return pause_after(failures, SHORT_PAUSES);
}

static gp_retry_trigger trigger_for(plugin_status status, gboolean compile_failed) {
    switch (status) {
    case PLUGIN_ERROR_BUSY:
    case PLUGIN_ERROR_DRIVER:
    case PLUGIN_ERROR_NO_DEVICE:
    case PLUGIN_ERROR_SYSTEM:
    case PLUGIN_ERROR_TOOLCHAIN:
        return GP_RETRY_ON_TIMER;
    case PLUGIN_ERROR_ARGUMENT:
    case PLUGIN_ERROR_CONFLICT:
    case PLUGIN_ERROR_LIMIT:
    case PLUGIN_ERROR_NOT_FOUND:
    case PLUGIN_ERROR_SOURCE:
        // A source is compiled alone. Every later stage sees the other plugins and the bindings.
        return compile_failed ? GP_RETRY_NEVER : GP_RETRY_ON_RUNTIME_CHANGE;
    default:
        return GP_RETRY_NEVER;
    }
}

void gp_retry_record(gp_retry *retry, const gp_change *change, const GError *batch_failure,
                     guint64 runtime_changes) {
    const gboolean blamed = change && change->error;
    const plugin_status status = gp_error_status(blamed ? change->error : batch_failure);
    const gp_retry_trigger trigger = blamed && status == PLUGIN_ERROR_CHECK && change->values_failed
                                         ? GP_RETRY_ON_RUNTIME_CHANGE
                                         : trigger_for(status, blamed && change->compile_failed);
    const unsigned failures = trigger == retry->trigger ? retry->failures + 1 : 1;
    // A retry after a change in the runtime has a pause too, or a program that rebinds in a loop
    // would link all the time.
    const gint64 pause = trigger == GP_RETRY_ON_TIMER ? pause_after(failures, TIMED_RETRIES)
                                                      : gp_retry_short_pause(failures);
    *retry = (gp_retry){trigger, status, failures, runtime_changes, g_get_monotonic_time() + pause};
}

gboolean gp_retry_due(const gp_retry *retry, gp_retry_poll *poll) {
    if (retry->trigger == GP_RETRY_NEVER)
        return FALSE;
    const gboolean timed = retry->trigger == GP_RETRY_ON_TIMER && retry->failures <= TIMED_RETRIES;
    if (!timed && retry->runtime_changes == poll->runtime_changes) {
        poll->awaits_runtime_change = TRUE;
        return FALSE;
    }
    const gint64 delay = retry->not_before - g_get_monotonic_time();
    if (delay > 0)
        poll->delay = poll->delay ? MIN(poll->delay, delay) : delay;
    poll->any_due |= delay <= 0;
    return delay <= 0;
}
