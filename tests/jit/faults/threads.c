// Launches, rebinds, frees and reloads from several threads beside a persistent kernel, for
// ThreadSanitizer, which cannot see into the real driver. No launch may reach an unloaded module.
#include "scene.h"

#include <stdatomic.h>

static atomic_bool finished;
static atomic_uint launches;

static gpointer keep_launching(gpointer data) {
    const scene *stage = data;
    plugin_runtime *runtime = stage->runtime;
    for (unsigned round = 0; !finished; round++, launches++) {
        const plugin_slot target = plugin_find(runtime, round % 2 ? "scale" : "edited");
        CHECK_OK(scene_launch(stage));
        CHECK_OK(plugin_bind(runtime, plugin_find(runtime, "rule"), target, NULL, ERROR));
        CHECK_OK(plugin_map(runtime, target, stage->buffer, stage->buffer, 1, NULL, ERROR));
        CHECK_OK(plugin_set(runtime, "gain", "8", NULL, ERROR));
        CHECK_OK(scene_reduce(stage));
        CHECK_OK(plugin_wait(runtime, NULL, ERROR));
        void *buffer = NULL;
        if (round % 16 == 0)
            CHECK_OK(plugin_allocate(runtime, 4, &buffer, ERROR));
        plugin_free(runtime, buffer);
        g_usleep(100);
    }
    return NULL;
}

static void launches_meet_reloads(G_GNUC_UNUSED void **state) {
    fake_reset();
    scene stage = scene_open();
    plugin_persistent *endless = scene_start_endless(&stage);
    GThread *threads[3];
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        threads[i] = g_thread_new("launcher", keep_launching, &stage);
    plugin_status status = PLUGIN_OK;
    for (int round = 0; status == PLUGIN_OK && (round < 50 || launches < 100); round++)
        status = scene_edit(&stage, 2 + round % 2);
    finished = true;
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        g_thread_join(threads[i]);
    ASSERT_OK(status);
    ASSERT_CHECKS_PASSED();
    assert_int_equal(fake_live(FAKE_RUN), 1);
    ASSERT_OK(plugin_persistent_stop(endless, ERROR));
    scene_close(&stage);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(launches_meet_reloads)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
