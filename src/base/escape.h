// Text that is safe to show in a log or a terminal.
#ifndef GP_BASE_ESCAPE_H
#define GP_BASE_ESCAPE_H

#include <glib.h>

// `text` with control characters and stray bytes written as escapes, and `newline` for each of its
// own. The caller frees it.
char *gp_escape(const char *text, const char *newline);

#endif
