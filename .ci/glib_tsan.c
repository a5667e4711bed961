// Tells ThreadSanitizer how GLib synchronises. Its locks are futexes and its reference counts are
// atomics in code that was not instrumented, so TSan sees neither. Linked ahead of GLib, each
// function here calls the real one and announces the order that it gives. Nothing is suppressed.
#include <dlfcn.h>
#include <glib.h>
#include <sanitizer/tsan_interface.h>

#define REAL(function)                                                                             \
    ({                                                                                             \
        static __typeof__(function) *real;                                                         \
        if (!g_atomic_pointer_get(&real))                                                          \
            g_atomic_pointer_set(&real, (__typeof__(real))dlsym(RTLD_NEXT, #function));            \
        real;                                                                                      \
    })

void g_mutex_lock(GMutex *mutex) {
    __typeof__(g_mutex_lock) *lock = REAL(g_mutex_lock);
    __tsan_mutex_pre_lock(mutex, 0);
    lock(mutex);
    __tsan_mutex_post_lock(mutex, 0, 0);
}

static void announce_locked(GMutex *mutex, unsigned flags) {
    __tsan_mutex_pre_lock(mutex, flags);
    __tsan_mutex_post_lock(mutex, flags, 0);
}

static void announce_unlocking(GMutex *mutex) {
    __tsan_mutex_pre_unlock(mutex, 0);
    __tsan_mutex_post_unlock(mutex, 0);
}

gboolean g_mutex_trylock(GMutex *mutex) {
    const gboolean locked = REAL(g_mutex_trylock)(mutex);
    if (locked)
        announce_locked(mutex, __tsan_mutex_try_lock);
    return locked;
}

void g_mutex_unlock(GMutex *mutex) {
    announce_unlocking(mutex);
    REAL(g_mutex_unlock)(mutex);
}

void g_mutex_clear(GMutex *mutex) {
    __tsan_mutex_destroy(mutex, 0);
    REAL(g_mutex_clear)(mutex);
}

void g_cond_wait(GCond *condition, GMutex *mutex) {
    announce_unlocking(mutex);
    REAL(g_cond_wait)(condition, mutex);
    announce_locked(mutex, 0);
}

gboolean g_cond_wait_until(GCond *condition, GMutex *mutex, gint64 deadline) {
    announce_unlocking(mutex);
    const gboolean signalled = REAL(g_cond_wait_until)(condition, mutex, deadline);
    announce_locked(mutex, 0);
    return signalled;
}
