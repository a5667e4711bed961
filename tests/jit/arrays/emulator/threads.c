// The threads of a block, as coroutines.
#include "emulator.h"

#include <arrays/launch.h>
#include <glib.h>
#include <ucontext.h>

enum { MOST_THREADS = GP_ARRAY_REDUCE_THREADS, STACK_BYTES = 64 * 1024 };

typedef enum thread_state { READY, TRADING, AT_BARRIER, FINISHED } thread_state;

typedef struct thread {
    ucontext_t context;
    thread_state state;
    unsigned offered, received;
    int bits;
    char stack[STACK_BYTES];
} thread;

static struct {
    emulated_gpu *gpu;
    void (*entry)(const void *);
    const void *parameters;
    ucontext_t scheduler;
    thread threads[MOST_THREADS];
} block;

static thread *current(void) {
    return &block.threads[block.gpu->thread.x];
}

static void wait_as(thread_state state) {
    current()->state = state;
    swapcontext(&current()->context, &block.scheduler);
}

static void barrier(void) {
    wait_as(AT_BARRIER);
}

static unsigned shuffle(unsigned word, int bits) {
    current()->offered = word;
    current()->bits = bits;
    wait_as(TRADING);
    return current()->received;
}

static void run_thread(void) {
    block.entry(block.parameters);
    current()->state = FINISHED;
}

static void start(thread *t) {
    getcontext(&t->context);
    t->context.uc_stack = (stack_t){.ss_sp = t->stack, .ss_size = sizeof t->stack};
    t->context.uc_link = &block.scheduler;
    makecontext(&t->context, run_thread, 0);
    t->state = READY;
}

// Runs a warp to the barrier or to its end. One warp thus gets as far ahead as it ever could.
static thread_state run_warp(unsigned first) {
    thread *const lanes = &block.threads[first];
    for (;;) {
        for (unsigned lane = 0; lane < GP_ARRAY_WARP; lane++) {
            block.gpu->thread.x = first + lane;
            swapcontext(&block.scheduler, &lanes[lane].context);
            if (lanes[lane].state != lanes->state ||
                (lanes->state == TRADING && lanes[lane].bits != lanes->bits))
                g_error("thread %u does not wait where the rest of its warp does", first + lane);
        }
        if (lanes->state != TRADING)
            return lanes->state;
        for (int lane = 0; lane < GP_ARRAY_WARP; lane++)
            lanes[lane].received = lanes[lane ^ lanes->bits].offered;
    }
}

static void run_block(unsigned threads) {
    for (unsigned i = 0; i < threads; i++)
        start(&block.threads[i]);
    for (thread_state state = AT_BARRIER; state != FINISHED;) {
        state = run_warp(0);
        for (unsigned first = GP_ARRAY_WARP; first < threads; first += GP_ARRAY_WARP) {
            if (run_warp(first) != state)
                g_error("only some warps reach a barrier");
        }
    }
}

void emulate_grid(emulated_gpu *gpu, const unsigned grid[2], unsigned threads,
                  void (*entry)(const void *), const void *parameters) {
    g_assert(threads <= MOST_THREADS && threads % GP_ARRAY_WARP == 0);
    block.gpu = gpu;
    block.entry = entry;
    block.parameters = parameters;
    gpu->barrier = barrier;
    gpu->shuffle = shuffle;
    gpu->block_size = (emulated_index){threads, 1};
    for (gpu->block.y = 0; gpu->block.y < grid[1]; gpu->block.y++) {
        for (gpu->block.x = 0; gpu->block.x < grid[0]; gpu->block.x++)
            run_block(threads);
    }
}
