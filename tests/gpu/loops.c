// PLUGIN_LOOP: a slot held in data is dispatched once, into a loop compiled with its plugin.
#include "gpu.h"

enum { STEPS = 10, SUM = STEPS * (STEPS - 1) / 2, IN_DISPATCHER = 1, IN_PLUGIN = 2 };

static void each_thread_runs_its_own_plugins_loop(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_folder(runtime, "loops");
    ASSERT_OK(plugin_instantiate(runtime, "heavier", "weighted", PLUGIN_PAIRS({"weight", "5"}),
                                 NULL, ERROR));
    ASSERT_OK(plugin_declare_slot(runtime, "chosen", "heavier", NULL, ERROR));
    static const struct {
        const char *name;
        int state, site;
    } cases[] = {
        {"weighted", 2 * SUM, IN_PLUGIN}, {"heavier", 5 * SUM, IN_PLUGIN},
        {"chosen", 5 * SUM, IN_PLUGIN},   {"unaware", -SUM, IN_DISPATCHER},
        {"absent", 0, IN_DISPATCHER},
    };
    enum { COUNT = G_N_ELEMENTS(cases) };
    plugin_slot *slots = test_mapped(COUNT * sizeof *slots);
    float *states = test_mapped(COUNT * sizeof *states);
    int *sites = test_mapped(COUNT * sizeof *sites);
    int steps = STEPS;
    for (size_t i = 0; i < COUNT; i++)
        slots[i] = plugin_find(runtime, cases[i].name);

    ASSERT_OK(test_launch(test_kernel(runtime, "run"), 1, COUNT, NULL,
                          ARGUMENTS(&slots, &states, &sites, &steps), ERROR));
    ASSERT_FAILS(PLUGIN_ERROR_CALL, plugin_wait(runtime, NULL, ERROR), "slot");
    for (size_t i = 0; i < COUNT; i++)
        CHECK(states[i] == (float)cases[i].state && sites[i] == cases[i].site,
              "%s gave %g at site %d", cases[i].name, states[i], sites[i]);
    ASSERT_CHECKS_PASSED();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(each_thread_runs_its_own_plugins_loop),
    };
    return RUN_TESTS(tests);
}
