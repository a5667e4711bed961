// When to offer a failed change again although its files are the same.
#ifndef GP_CATALOG_RETRY_H
#define GP_CATALOG_RETRY_H

#include "base/change.h"

#include <gpuplug/error.h>

typedef enum gp_retry_trigger {
    GP_RETRY_NEVER,             // nothing has failed, or only an edit of the files can mend it
    GP_RETRY_ON_RUNTIME_CHANGE, // it did not fit with the runtime's plugins, bindings or values
    GP_RETRY_ON_TIMER,          // a process, the driver or the system failed
} gp_retry_trigger;

// The failures so far of one version of a change. All zeros means none.
typedef struct gp_retry {
    gp_retry_trigger trigger;
    plugin_status status;    // of the latest
    unsigned failures;       // in a row with that trigger
    guint64 runtime_changes; // their count when the latest attempt was offered
    gint64 not_before;       // on the monotonic clock
} gp_retry;

// What one scan's retries wait for. It starts as zeros, apart from `runtime_changes`.
typedef struct gp_retry_poll {
    guint64 runtime_changes; // so far
    gboolean any_due;
    gboolean awaits_runtime_change;
    gint64 delay; // in microseconds, until the first that waits only for its time; 0 if none does
} gp_retry_poll;

// Records a failed attempt. The cause is the error of `change` if that has one, and otherwise
// `batch_failure`. Either may be NULL.
void gp_retry_record(gp_retry *retry, const gp_change *change, const GError *batch_failure,
                     guint64 runtime_changes);

// Whether the next attempt is due. It adds the answer, or what it waits for, to `poll`.
gboolean gp_retry_due(const gp_retry *retry, gp_retry_poll *poll);

// In microseconds: the pause before something cheap is tried again, after that many failures.
gint64 gp_retry_short_pause(unsigned failures);

#endif
