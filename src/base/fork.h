// Tells what this process made from what it inherited through fork().
#ifndef GP_BASE_FORK_H
#define GP_BASE_FORK_H

#include <gpuplug/error.h>

// How many forks lie between the process that loaded the library and this one. An object that
// recorded another value belongs to an ancestor. It changes only while a child has one thread.
extern unsigned gp_fork_depth __attribute__((visibility("hidden")));

// The value for a new object to record.
unsigned gp_fork_stamp(void);

// Ends a public function that was given an inherited object. It takes no lock, not even one of
// GLib's, since a thread that held one at the fork does not exist in the child.
plugin_status gp_refuse_inherited(plugin_error **error);

// For the start of a public function that a child may call. GLib has no fork handlers, so a lock of
// its own that another thread held at the fork is never released; this fails where that would hang.
plugin_status gp_check_glib_after_fork(plugin_error **error);

#endif
