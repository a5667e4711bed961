// The line information in PTX.
#ifndef GP_TOOLCHAIN_PTX_LINES_H
#define GP_TOOLCHAIN_PTX_LINES_H

#include <glib.h>

// The gp_locations in source code that a line of the PTX comes from: its own, and then those of the
// calls that it was inlined at.
GPtrArray *gp_ptx_sources_of(const char *ptx, unsigned line);

// A plugin's function is inlined into a wrapper from our headers, to whose lines a profiler would
// give its time. This is the PTX without the line information for our headers, whose code then
// counts as the user's line that uses it. PTX for a debugger keeps it. Neither names the directory
// that they were in.
char *gp_ptx_keep_users_lines(const char *ptx);

#endif
