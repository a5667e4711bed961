// The library's file descriptors. None may take the number of a closed standard stream, where the
// program's printf() would write to it, and none may stay open in a forked child, where it would
// keep a helper alive or a lock held. Thread-safe.
#ifndef GP_BASE_DESCRIPTOR_H
#define GP_BASE_DESCRIPTOR_H

#include <glib.h>

// Gives the result and errno of `call`, which makes one close-on-exec descriptor without blocking.
// Only gp_close() may close it.
#define GP_OPEN(call) (gp_open_begin(), gp_open_end(call))
void gp_open_begin(void);
int gp_open_end(int fd);

// The same for a pair of connected stream sockets. On failure both are -1.
gboolean gp_open_socket_pair(int ends[2]);

// Accepts -1.
void gp_close(int fd);

// For calls that open descriptors of their own: until the end of the scope, the closed standard
// descriptors are taken by placeholders, which can be neither read nor written.
#define GP_RESERVE_STANDARD_DESCRIPTORS()                                                          \
    __attribute__((cleanup(gp_reservation_end))) const pid_t reservation = gp_reservation_begin()
pid_t gp_reservation_begin(void);
void gp_reservation_end(const pid_t *process);

#endif
