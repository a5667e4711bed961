// Starting loader.c, and watching the workers of a process through /proc.
#ifndef TEST_TOOLCHAIN_PROCESSES_H
#define TEST_TOOLCHAIN_PROCESSES_H

#include "support.h"

typedef struct loader {
    GPid pid; // also its process group
    int output;
} loader;

// `wrapper` is a command that is given the loader's as further arguments; it may be NULL.
loader loader_start(const char *const *wrapper, const char *cache, const char *plugin);

// Waits for it, and returns what it printed. The caller frees that.
char *loader_finish(loader process);

// The GPids of the live workers that `parent` started. The caller frees the array.
GArray *workers_of(GPid parent);
unsigned count_workers(GPid parent);

// A worker of `parent` that has used at least this much processor time, or 0.
GPid busy_worker(GPid parent, double seconds);

bool is_alive(GPid pid);

#endif
