// Finds the CUDA toolkit on the machine that runs the program, which need not be the one that built
// gpuplug.
#ifndef GP_TOOLCHAIN_TOOLKIT_H
#define GP_TOOLCHAIN_TOOLKIT_H

#include <glib.h>

enum { GP_OLDEST_TOOLKIT = 12090 };

// CUDA 12 compiles for older GPUs too, whose functions have 32-bit addresses.
enum { GP_OLDEST_ARCHITECTURE = 70 };

// A message with its "version" as in cuda.h, the directories to "include", those under each
// name that a compiler may give them as "header_roots", and the paths of "nvrtc", "nvjitlink" and
// "ptxas"; and of "nvcc" and "device_runtime", if it has them. A toolkit that is too new for
// `driver`, a version or 0, is passed over.
GVariant *gp_find_toolkit(int driver, GError **error);

#endif
