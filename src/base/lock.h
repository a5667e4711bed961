// Locks with a rank. A thread takes locks only in rising order of rank, which rules out deadlock.
// A debug build with tests stops at the first breach; in any other build the checks are no code.
#ifndef GP_BASE_LOCK_H
#define GP_BASE_LOCK_H

#include <glib.h>

// docs/how-it-works.md says what each one guards.
typedef enum gp_rank {
    GP_RANK_PROGRESS,
    GP_RANK_EVENTS,
    GP_RANK_PARK, // the only one that its holder may take again
    GP_RANK_VALUES,
    GP_RANK_GATE,
    GP_RANK_REBIND,
    GP_RANK_RUNTIME,
    GP_RANK_HANDLES,
    GP_RANK_GRAPH,
    GP_RANK_KERNEL,
    GP_RANK_SPECIALISED,
    GP_RANK_GPU,
    GP_RANK_LEAF, // nothing with a rank is taken under it
} gp_rank;

// For a lock of any type: gp_rank_acquire() goes before taking it, and gp_rank_release() with
// giving it up. Locks may be given up in any order.
//
// The program's callback may use another runtime, whose locks have the same ranks. So it runs
// between gp_ranks_suspend() and gp_ranks_restore(), which takes the former's result.
#ifdef GP_CHECK_LOCK_ORDER
void gp_rank_acquire(gp_rank rank);
void gp_rank_release(gp_rank rank);
unsigned gp_ranks_suspend(void);
void gp_ranks_restore(unsigned ranks);
#else
static inline void gp_rank_acquire(G_GNUC_UNUSED gp_rank rank) {}
static inline void gp_rank_release(G_GNUC_UNUSED gp_rank rank) {}
static inline unsigned gp_ranks_suspend(void) {
    return 0;
}
static inline void gp_ranks_restore(G_GNUC_UNUSED unsigned ranks) {}
#endif

typedef struct gp_mutex {
    GMutex mutex; // for g_cond_wait()
    gp_rank rank;
} gp_mutex;

static inline void gp_mutex_init(gp_mutex *lock, gp_rank rank) {
    g_mutex_init(&lock->mutex);
    lock->rank = rank;
}

static inline void gp_mutex_clear(gp_mutex *lock) {
    g_mutex_clear(&lock->mutex);
}

static inline gp_mutex *gp_mutex_lock(gp_mutex *lock) {
    gp_rank_acquire(lock->rank);
    g_mutex_lock(&lock->mutex);
    return lock;
}

static inline void gp_mutex_unlock(gp_mutex *lock) {
    gp_rank_release(lock->rank);
    g_mutex_unlock(&lock->mutex);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(gp_mutex, gp_mutex_unlock)

// Holds a gp_mutex to the end of the block.
#define GP_LOCK_SCOPE(lock) G_GNUC_UNUSED g_autoptr(gp_mutex) scoped_lock = gp_mutex_lock(lock)

#endif
