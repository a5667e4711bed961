// Tells ThreadSanitizer how GLib synchronises. Its locks are futexes and its reference counts are
// atomics in code that was not instrumented, so TSan sees neither. Linked ahead of GLib, each
// function here calls the real one and announces the order that it gives. Nothing is suppressed.
#include <dlfcn.h>
#include <errno.h>
#include <glib.h>
#include <sanitizer/tsan_interface.h>

#define REAL(function)                                                                             \
    ({                                                                                             \
        static __typeof__(function) *real;                                                         \
        if (!g_atomic_pointer_get(&real))                                                          \
            g_atomic_pointer_set(&real, (__typeof__(real))dlsym(RTLD_NEXT, #function));            \
        real;                                                                                      \
    })

// GLib makes these on first use, and publishes them by means that no wrapper can reach. Made before
// there are threads, they need no order.
__attribute__((constructor)) static void make_shared_state(void) {
    for (int number = 0; number <= EHWPOISON; number++)
        g_error_free(g_error_new_literal(G_FILE_ERROR, 0, g_strerror(number)));
}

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

typedef struct first_call {
    GOnce *once;
    GThreadFunc function;
    gpointer argument;
} first_call;

static gpointer call_and_release(gpointer data) {
    const first_call *call = data;
    gpointer result = call->function(call->argument);
    __tsan_release((void *)&call->once->status);
    return result;
}

// g_once() itself is a macro, so TSan sees its fast path, which acquires the status.
gpointer g_once_impl(GOnce *once, GThreadFunc func, gpointer arg) {
    gpointer result = REAL(g_once_impl)(once, call_and_release, &(first_call){once, func, arg});
    __tsan_acquire((void *)&once->status);
    return result;
}

// Whoever drops the last reference must be seen to come after all the others. The count falls
// inside GLib, so threads take turns at each object, in a list that TSan does not see.
typedef struct turn {
    void *object;
    struct turn *next;
} turn;

static GMutex turns_lock;
static turn *turns;

static gboolean try_turn(turn *mine) {
    REAL(g_mutex_lock)(&turns_lock);
    const turn *other = turns;
    while (other && other->object != mine->object)
        other = other->next;
    if (!other) {
        mine->next = turns;
        turns = mine;
    }
    REAL(g_mutex_unlock)(&turns_lock);
    return !other;
}

static void begin_turn(turn *mine) {
    while (!try_turn(mine))
        g_thread_yield();
    __tsan_acquire(mine->object);
    __tsan_release(mine->object);
}

static void end_turn(turn *mine) {
    REAL(g_mutex_lock)(&turns_lock);
    turn **link = &turns;
    while (*link != mine)
        link = &(*link)->next;
    *link = mine->next;
    REAL(g_mutex_unlock)(&turns_lock);
}

#define UNREF(function, type, name)                                                                \
    void function(type name) {                                                                     \
        turn mine = {.object = (name)};                                                            \
        begin_turn(&mine);                                                                         \
        REAL(function)(name);                                                                      \
        end_turn(&mine);                                                                           \
    }

UNREF(g_array_unref, GArray *, array)
UNREF(g_bytes_unref, GBytes *, bytes)
UNREF(g_hash_table_unref, GHashTable *, hash_table)
UNREF(g_ptr_array_unref, GPtrArray *, array)
UNREF(g_variant_unref, GVariant *, value)
UNREF(g_ref_string_release, char *, str)

void g_atomic_rc_box_release_full(gpointer mem_block, GDestroyNotify clear_func) {
    turn mine = {.object = mem_block};
    begin_turn(&mine);
    REAL(g_atomic_rc_box_release_full)(mem_block, clear_func);
    end_turn(&mine);
}
