// Finds the user's own lines for nvcc's messages, which speak of preprocessed text.
#ifndef GP_TOOLCHAIN_COMPILER_PLACES_H
#define GP_TOOLCHAIN_COMPILER_PLACES_H

#include "toolchain/diagnostics.h"

// Replaces a quoted `line`, and the `indent` of its caret, by those of the file as it is written.
// FALSE if that has no such line.
gboolean gp_restore_line(const gp_source *source, const char *file, guint number, char **line,
                         char **indent);

// For a message in a header that is not the user's: the line that declares the host code that it is
// about, or else the #include that led there. NULL if there is none.
gp_location *gp_cause_of(const char *header, const char *message, const gp_log_context *context);

#endif
