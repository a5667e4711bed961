// Names that a file may have under nvcc and lack under NVRTC, from the headers of the machine that
// built gpuplug. Each has a space on both sides.
#ifndef GP_TOOLCHAIN_COMPILER_SYSTEM_NAMES_H
#define GP_TOOLCHAIN_COMPILER_SYSTEM_NAMES_H

#include <glib.h>
#include <string.h>

extern const char gp_system_macros[]; // of the C library and the CUDA runtime
extern const char gp_system_words[];  // all in the C library that start with a letter

static inline gboolean gp_is_among(const char *name, const char *names) {
    g_autofree char *spaced = g_strconcat(" ", name, " ", NULL);
    return strstr(names, spaced) != NULL;
}

#endif
