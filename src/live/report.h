// The report on a runtime and its plugins.
#ifndef GP_LIVE_REPORT_H
#define GP_LIVE_REPORT_H

#include "transaction/runtime.h"

// As plugin_inspect(); a snapshot. Accepts an inherited runtime.
plugin_report *gp_report_runtime(plugin_runtime *runtime);

#endif
