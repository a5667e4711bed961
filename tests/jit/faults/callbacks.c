// The program's callback never runs while its persistent kernels are parked.
#include "scene.h"

typedef struct tally {
    bool kernel_started;
    unsigned errors, commits, while_parked;
} tally;

static void count_event(const plugin_event *event, void *user) {
    tally *seen = user;
    seen->errors += event->kind == PLUGIN_EVENT_ERROR;
    seen->commits += event->kind == PLUGIN_EVENT_COMMITTED;
    seen->while_parked += seen->kernel_started && fake_live(FAKE_RUN) == 0;
}

static void no_event_is_sent_while_kernels_are_parked(void **state) {
    fake_reset();
    scene stage = scene_open();
    tally seen = {0};
    plugin_runtime *runtime = NULL;
    ASSERT_OK(
        plugin_runtime_create(PLUGIN_OPTIONS(plugin_runtime_options, .device = PLUGIN_DEVICE_GPU,
                                             .on_event = count_event, .user = &seen),
                              &runtime, ERROR));
    plugin_persistent *endless = scene_start_endless(&stage);
    seen.kernel_started = true;
    const unsigned launches = fake_endless_launches();

    // The broken file is left out with an event, and the other one takes a load.
    test_write(*state, "plugins/broken.cu", "not C++");
    test_write(*state, "plugins/f.cu", test_adder("f", 1));
    ASSERT_OK(plugin_watch(runtime, test_path(*state, "plugins"), NULL, ERROR));
    assert_int_equal(fake_endless_launches(), launches + 1);
    plugin_runtime_destroy(runtime);
    assert_int_equal(seen.errors, 1);
    assert_int_equal(seen.commits, 1);
    assert_int_equal(seen.while_parked, 0);

    ASSERT_OK(plugin_persistent_stop(endless, ERROR));
    scene_close(&stage);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_WITHOUT_RUNTIME(no_event_is_sent_while_kernels_are_parked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
