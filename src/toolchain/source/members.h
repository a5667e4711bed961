// Notices an edit that rearranges a struct without changing its size, which no compiler can tell.
#ifndef GP_TOOLCHAIN_SOURCE_MEMBERS_H
#define GP_TOOLCHAIN_SOURCE_MEMBERS_H

#include <glib.h>

// Adds to `members`, under "path\nname", the data members of each struct that the text defines, as
// "float v; float u;". Comments, spacing, initialisers and functions do not show in that.
void gp_collect_members(const char *path, const char *text, GHashTable *members);

#endif
