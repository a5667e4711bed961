// A runtime's counters and timings in Prometheus's text format.
#ifndef GP_CONTROL_METRICS_H
#define GP_CONTROL_METRICS_H

#include <gpuplug/inspect.h>

// For the caller to free with g_free().
char *gp_format_metrics(const plugin_report *report);

#endif
