// A libcuda.so.1 that keeps books and fails on request. Its memory is the host's and it runs no
// device code, so it says nothing about what a GPU computes. Its GPU has no memory pools.
//
// A kernel with "endless" in its name counts as running until its module's signal to park is set.
// A call that a real driver may hold up until then counts as misuse.
#ifndef TEST_FAKE_DRIVER_H
#define TEST_FAKE_DRIVER_H

#include <cuda.h>
#include <stdbool.h>

typedef enum fake_kind {
    FAKE_MODULE,
    FAKE_MEMORY,
    FAKE_EVENT,
    FAKE_STREAM,
    FAKE_GRAPH,   // instantiated or not
    FAKE_CONTEXT, // one for each retain of the primary context
    FAKE_OWNED_KINDS,
    FAKE_SYMBOL = FAKE_OWNED_KINDS, // a variable or kernel, which goes with its module
    FAKE_RUN,                       // a launch of an endless kernel, live while it runs
} fake_kind;

// Set these only while no call to the library is under way.
typedef struct fake_settings {
    int version;
    int gpus;
    int architecture;      // 90 for sm_90
    bool busy;             // events stay pending, as behind a kernel that is still running
    bool stubborn;         // endless kernels do not park
    bool no_stream_writes; // cuStreamWriteValue32 is not supported
    size_t stack_limit;
} fake_settings;
extern fake_settings fake;

// Forgets everything, and becomes a working driver with one idle GPU.
void fake_reset(void);

// The `nth` call from now, counted from 1, returns `result`; so do all after it if `sticky`.
// A call that only releases something still does, as the real driver's would.
void fake_fail(unsigned nth, CUresult result, bool sticky);

// Ends that, and returns the name of the call that failed first, or NULL if none did.
const char *fake_stop_failing(void);

unsigned fake_live(fake_kind kind);

// How many live allocations begin with this word.
unsigned fake_count_holding(unsigned word);

// How many times endless kernels have been launched, which each pause adds to.
unsigned fake_endless_launches(void);

// The module of the latest launch.
CUmodule fake_launched_module(void);

// Where a slot leads in that module's table.
unsigned fake_target_of(CUmodule module, unsigned slot);

// The first thing that the real driver would have refused or a good guest would not do, or "".
const char *fake_misuse(void);

// The calling thread's stack of contexts, and whether its capture mode is still the default.
CUcontext fake_current_context(void);
unsigned fake_context_depth(void);
bool fake_default_capture_mode(void);

// Makes a context of the program's own current in this thread, until fake_reset().
CUcontext fake_enter_own_context(void);
// The same for the primary context, as the CUDA runtime does.
CUcontext fake_enter_primary_context(void);

// These end a context as cuDevicePrimaryCtxReset and cuCtxDestroy do, with every object there is.
// Mapped host memory is unmapped. A context that starts afterwards has the same handle.
void fake_reset_primary_context(void);
void fake_destroy_own_context(void);

// A non-blocking stream of the program's, and a graph with no nodes. Neither counts in fake_live().
CUstream fake_program_stream(void);
CUgraph fake_program_graph(void);

#endif
