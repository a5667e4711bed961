// A persistent kernel that answers one task at a time, with a runtime of its own for each test.
#ifndef TEST_GPU_SERVER_H
#define TEST_GPU_SERVER_H

#include "gpu.h"

#include "inputs/persistent/mailbox.h"

// Global, so that a failed test's kernel is still stopped before its runtime goes.
typedef struct test_server {
    plugin_runtime *runtime;
    plugin_persistent *kernel;
    volatile mailbox *box;
    cudaStream_t stream;  // the kernel's
    cudaStream_t control; // for any other work
} test_server;
extern test_server server;

// The slot "rule" starts at f, which adds 1 and would add 3 after a rollback. g adds 2.
int server_set_up(void **state);
int server_tear_down(void **state);
#define SERVER_TEST(function)                                                                      \
    cmocka_unit_test_setup_teardown(function, server_set_up, server_tear_down)

// Launches the kernel, which the set-up has done already.
void server_start(void);

// Gives the kernel a task, and returns what the rule added; or -1 if no answer comes.
int server_ask(void);

#endif
