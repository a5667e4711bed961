// A plugin's function is inlined into a wrapper from our headers, so profilers and debuggers would
// give its time and its faults to lines of those.
#ifndef GP_TOOLCHAIN_PTX_LINES_H
#define GP_TOOLCHAIN_PTX_LINES_H

// The PTX without the line information for our headers, whose code then counts as the user's line
// that uses it. PTX for a debugger keeps it. Neither names the directory that they were in.
char *gp_ptx_keep_users_lines(const char *ptx);

#endif
