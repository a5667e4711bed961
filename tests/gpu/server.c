#include "server.h"

enum { PARK_MS = 500 };

test_server server;

void server_start(void) {
    volatile mailbox *box = server.box;
    ASSERT_OK(plugin_persistent_launch(
        test_kernel(server.runtime, "serve_tasks"),
        PLUGIN_OPTIONS(plugin_launch_config, .grid = {1}, .block = {1}, .stream = server.stream),
        ARGUMENTS(&box), &server.kernel, ERROR));
}

int server_set_up(void **state) {
    const int result = test_set_up_without_runtime(state);
    test_start(*state, PLUGIN_OPTIONS(plugin_runtime_options,
                                      .limits = PLUGIN_OPTIONS(
                                          plugin_limits, .park_ms = test_amount(PARK_MS, 3000))));
    plugin_runtime *runtime = server.runtime = test_runtime(state);
    test_load_folder(runtime, "persistent");
    test_load_adder(runtime, "f", 3);
    test_load_adder(runtime, "f", 1);
    test_load_adder(runtime, "g", 2);
    ASSERT_OK(plugin_declare_slot(runtime, "rule", "f", NULL, ERROR));
    if (!server.stream) {
        server.control = test_stream();
        server.stream = test_stream();
    }
    server.box = test_mapped(sizeof *server.box);
    server_start();
    return result;
}

int server_tear_down(void **state) {
    server.box->stubborn = 0;
    ASSERT_OK(plugin_persistent_stop(g_steal_pointer(&server.kernel), ERROR));
    return test_tear_down(state);
}

int server_ask(void) {
    const gint64 deadline = g_get_monotonic_time() + 5 * G_TIME_SPAN_SECOND;
    const unsigned task = ++server.box->asked;
    while (__atomic_load_n(&server.box->answered, __ATOMIC_ACQUIRE) != task) {
        if (g_get_monotonic_time() > deadline)
            return -1;
        g_usleep(20);
    }
    return (int)server.box->result - (int)task;
}
