// A manifest's text -> a plan. docs/manifest.md describes the format.
#ifndef GP_CATALOG_MANIFEST_H
#define GP_CATALOG_MANIFEST_H

#include "catalog/plan.h"

#include <gpuplug/runtime.h>

// `file` names the text in messages, and relative paths start at `directory`. Every source takes
// the defines and include paths of `common`, which is NULL or comes from gp_options_copy().
// It touches no file.
gp_plan *gp_manifest_parse(const char *text, const char *file, const char *directory,
                           const plugin_load_options *common, const plugin_limits *limits,
                           GError **error);

#endif
