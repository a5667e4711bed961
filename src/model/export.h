// A model as a manifest.
#ifndef GP_MODEL_EXPORT_H
#define GP_MODEL_EXPORT_H

#include "model/model.h"

// As plugin_export_manifest(). It reads files, so `model` must not be the live one itself.
char *gp_export_manifest(const gp_model *model, size_t size_limit);

#endif
