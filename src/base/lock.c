#include "base/lock.h"

#ifdef GP_CHECK_LOCK_ORDER

#include <stdlib.h>
#include <unistd.h>

static _Thread_local unsigned held; // a bit for each rank
static _Thread_local unsigned park_depth;

G_GNUC_NORETURN static void stop(const char *verb, gp_rank rank) {
    char text[128];
    const int length =
        g_snprintf(text, sizeof text, "gpuplug: lock order: %s rank %d while holding ranks %#x\n",
                   verb, (int)rank, held);
    G_GNUC_UNUSED const ssize_t written = write(STDERR_FILENO, text, (size_t)length);
    abort();
}

void gp_rank_acquire(gp_rank rank) {
    if (rank == GP_RANK_PARK && park_depth++)
        return;
    if (held >> rank)
        stop("taking", rank);
    held |= 1U << rank;
}

void gp_rank_release(gp_rank rank) {
    if (!(held & 1U << rank))
        stop("giving up", rank);
    if (rank != GP_RANK_PARK || !--park_depth)
        held &= ~(1U << rank);
}

unsigned gp_ranks_suspend(void) {
    const unsigned ranks = held;
    if (ranks >> GP_RANK_PARK)
        stop("calling the program under", GP_RANK_EVENTS);
    held = 0;
    return ranks;
}

void gp_ranks_restore(unsigned ranks) {
    held = ranks;
}

#endif
