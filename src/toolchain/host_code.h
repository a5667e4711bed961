// Files written for nvcc often hold host code, such as a main() to try the function. NVRTC refuses
// that even if nothing uses it.
#ifndef GP_TOOLCHAIN_HOST_CODE_H
#define GP_TOOLCHAIN_HOST_CODE_H

#include <glib.h>

// Overwrites with spaces each declaration at namespace scope that touches one of `lines` (of guint)
// and says nothing of the device. Lines and directives stay where they are. Appends the line on
// which each began to `blanked`.
void gp_blank_host_code(char *text, const GArray *lines, GArray *blanked);

#endif
