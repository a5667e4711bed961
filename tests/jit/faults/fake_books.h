// What the fake driver's functions use of its bookkeeping. Each is called with the lock held.
#ifndef TEST_FAKE_BOOKS_H
#define TEST_FAKE_BOOKS_H

#include "fake_driver.h"

#include <elf.h>
#include <glib.h>

// A handle is one of these. They last until fake_reset(), so that a late use can be recognised.
typedef struct fake_object {
    fake_kind kind;
    bool live;
    bool recorded;              // an event
    struct fake_object *module; // a symbol's
    char *name;                 // a symbol's
    char *bytes;                // memory, a variable, or a module's image
    size_t size;
    bool mapped;                   // memory from cuMemHostAlloc
    bool programs;                 // the test made it, not the library
    bool launched;                 // a kernel or a graph
    unsigned long long id;         // never given to another
    struct fake_object *behind;    // the run that a stream's or an event's work ends with, if any
    const volatile unsigned *park; // a run's signal
} fake_object;

typedef struct fake_context {
    unsigned long long id; // 0 while it does not exist
} fake_context;

typedef struct fake_thread {
    CUcontext contexts[8];
    unsigned depth;
    CUstreamCaptureMode mode;
} fake_thread;

typedef enum fake_needs {
    FAKE_NEEDS_NOTHING,
    FAKE_NEEDS_CONTEXT,
    FAKE_NEEDS_RELAXED, // also, since the call would destroy another thread's graph capture
} fake_needs;

extern _Thread_local fake_thread fake_this_thread;
extern GMutex fake_lock;
extern CUmodule fake_latest_module;
extern fake_context fake_primary, fake_own;

// Counts a call, and returns the failure that is due for it, if any.
CUresult fake_call(const char *name, fake_needs needs);

G_GNUC_PRINTF(1, 2) void fake_complain(const char *format, ...);

unsigned long long fake_new_id(void);
fake_object *fake_make(fake_kind kind, size_t size);
fake_object *fake_make_mapped(size_t size);

// These complain unless the handle is a live object of that kind.
fake_object *fake_use(const void *handle, fake_kind kind);
void fake_release(const void *handle, fake_kind kind);

fake_object *fake_find_symbol(const fake_object *module, const char *name);
fake_object *fake_find_live(fake_kind kind);

// The live memory that starts at this address, or NULL.
fake_object *fake_find_memory(const void *address);

// The memory or variable that holds this address, or NULL for the host's own. It complains if that
// is gone, or ends before `size` bytes.
fake_object *fake_touch(const void *address, size_t size);

// Ends the runs that have been asked to park.
void fake_let_kernels_park(void);

// Complains if an endless kernel is running, for which `call` may wait.
void fake_wait_for_all(const char *call);

// The same, if one is ahead of this stream's or event's work. Accepts NULL.
void fake_wait_for(const fake_object *work, const char *call);

// Does what a launch does to the context and to `stream`, which is NULL for the default one.
void fake_launch(fake_object *kernel, fake_object *stream);

// Does the work of the library's kernel that copies and stores addresses.
void fake_move_words(void *const *arguments);

// The index of `name` among a module's symbols, or 0 if it has none.
unsigned fake_read_symbol(const fake_object *module, const char *name, Elf64_Sym *symbol);

#endif
