// Reads the versions that are kept.
#ifndef GP_LIVE_VERSIONS_H
#define GP_LIVE_VERSIONS_H

#include "transaction/runtime.h"

// As plugin_history(), plugin_version_source() and plugin_export_manifest().
plugin_version_list *gp_list_versions(plugin_runtime *runtime, const char *name, GError **error);
char *gp_version_source(plugin_runtime *runtime, const char *name, unsigned number,
                        const char *file, GError **error);
char *gp_export_live(plugin_runtime *runtime);

#endif
