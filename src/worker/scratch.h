// The files in the worker's own directory.
#ifndef GP_WORKER_SCRATCH_H
#define GP_WORKER_SCRATCH_H

#include <glib.h>

// Where the embedded files lie, from the worker's directory. Being relative, it is the same in
// every worker's messages and line information.
#define GP_EMBEDDED_DIRECTORY "gpuplug-include"

// Writes a file there, with no care for a crash.
gboolean gp_write_scratch(const char *path, const char *text, GError **error);

// Writes the embedded files that are not there. It goes before every compile, since a cleaner of
// temporary files may remove them from under a worker that runs for days, and a compile need not
// fail for that: it may find the toolkit's header of the same name.
gboolean gp_unpack_embedded(GError **error);

// Whether they are all there still.
gboolean gp_embedded_intact(void);

#endif
