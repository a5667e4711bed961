// From an archive to a unit.
#ifndef GP_MODEL_UNPACK_H
#define GP_MODEL_UNPACK_H

#include "model/unit.h"

// If the archive's files have changed, copies of them are written to a new directory under
// `scratch`, which lasts as long as the unit and its copies do.
gp_unit *gp_archive_compile(gp_archive *archive, const gp_toolchain *toolchain, const char *scratch,
                            GError **error);

#endif
