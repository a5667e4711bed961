// A helper's private directory, under $TMPDIR. The library removes it when the helper ends, and the
// helper when the program ends. If both are killed at once, the next program does.
#ifndef GP_PROCESS_DIRECTORY_H
#define GP_PROCESS_DIRECTORY_H

#include <glib.h>

// Where a helper finds the descriptor that locks its directory.
#define GP_DIRECTORY_FD 4

// Makes one and returns its absolute path. It counts as in use while any copy of `lock`, which is
// for gp_close(), is open. systemd-tmpfiles respects that lock too.
char *gp_directory_make(int *lock, GError **error);

// Removes this user's that are not in use, and the CPU twins that a kill during dlopen() left
// there.
void gp_directory_sweep(void);

#endif
