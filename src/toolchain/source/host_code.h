// Files written for nvcc often hold host code, such as a main() to try the function. NVRTC refuses
// that even if nothing uses it.
#ifndef GP_TOOLCHAIN_SOURCE_HOST_CODE_H
#define GP_TOOLCHAIN_SOURCE_HOST_CODE_H

#include <glib.h>

// Overwrites with spaces each declaration at namespace scope that says nothing of the device and
// touches one of `places`, which are "line path" for any files. Lines and directives stay where
// they are. Appends the line on which each began to `blanked`, of guint, unless that is NULL.
void gp_blank_host_code(char *text, const char *path, const char *const *places, GArray *blanked);

#endif
