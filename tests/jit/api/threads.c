// Every kind of call from several threads at once. Also for ThreadSanitizer.
#include "inputs.h"

enum { COUNT = 512 };

typedef struct scene {
    plugin_runtime *runtime;
    plugin_slot f, g, chosen, line, tally;
    int stop, tallied;
} scene;

typedef struct actor {
    scene *scene;
    bool (*act)(scene *, float *buffer, unsigned round);
} actor;

// Maps zeros through `slot`, and stores the result, which must be the same for all of them.
static bool sample(plugin_runtime *runtime, plugin_slot slot, float *buffer, int count,
                   float *result) {
    float values[COUNT] = {0};
    if (!CHECK_OK(plugin_copy(runtime, buffer, values, sizeof values, NULL, ERROR)) ||
        !CHECK_OK(plugin_map(runtime, slot, buffer, buffer, count, NULL, ERROR)) ||
        !CHECK_OK(plugin_copy(runtime, values, buffer, sizeof values, NULL, ERROR)) ||
        !CHECK_OK(plugin_wait(runtime, NULL, ERROR)))
        return false;
    *result = values[0];
    for (int i = 1; i < count; i++) {
        if (!CHECK(values[i] == values[0], "one launch gave %g and %g", values[0], values[i]))
            return false;
    }
    return true;
}

static bool launch(scene *s, float *buffer, G_GNUC_UNUSED unsigned round) {
    float y = 0;
    return sample(s->runtime, s->f, buffer, COUNT, &y) && CHECK(y == 1 || y == 2, "f gave %g", y);
}

static bool count(scene *s, float *buffer, G_GNUC_UNUSED unsigned round) {
    float y = 0;
    g_atomic_int_add(&s->tallied, COUNT);
    return sample(s->runtime, s->tally, buffer, COUNT, &y);
}

static bool rebind(scene *s, float *buffer, unsigned round) {
    float y = 0;
    return CHECK_OK(plugin_bind(s->runtime, s->chosen, round % 2 ? s->f : s->g, NULL, ERROR)) &&
           sample(s->runtime, s->chosen, buffer, 1, &y) &&
           CHECK((y == 7) == !(round % 2), "a rebind was lost: round %u gave %g", round, y);
}

static bool set(scene *s, float *buffer, unsigned round) {
    const double offset = round % 1000;
    float y = 0;
    return CHECK_OK(plugin_set_numbers(s->runtime, "line.offset", &offset, 1, NULL, ERROR)) &&
           sample(s->runtime, s->line, buffer, 1, &y) &&
           CHECK(y == offset, "a value was lost: %g, not %g", y, offset);
}

static bool call_on_host(scene *s, G_GNUC_UNUSED float *buffer, G_GNUC_UNUSED unsigned round) {
    plugin_host_function *f = NULL;
    if (!CHECK_OK(plugin_host_acquire(s->runtime, s->f, "float(float)", &f, ERROR)))
        return false;
    const float y = test_call(f, 0);
    plugin_host_release(f);
    return CHECK(y == 1 || y == 2, "f gave %g on the host", y);
}

static bool look(scene *s, G_GNUC_UNUSED float *buffer, G_GNUC_UNUSED unsigned round) {
    g_autoptr(plugin_report) report = plugin_inspect(s->runtime);
    g_autoptr(plugin_slot_list) list = NULL;
    return CHECK_OK(plugin_list(s->runtime, NULL, &list, ERROR)) &&
           CHECK(list->count == 5 || list->count == 6, "%zu slots", list->count) &&
           CHECK(report->plugin_count == 4 || report->plugin_count == 5, "%zu plugins",
                 report->plugin_count) &&
           CHECK(plugin_find(s->runtime, "f") == s->f, "f moved") &&
           CHECK(g_str_equal(plugin_slot_name(s->runtime, s->f), "f/f"), "f was renamed");
}

static bool come_and_go(scene *s, G_GNUC_UNUSED float *buffer, unsigned round) {
    return CHECK_OK(round % 2
                        ? plugin_unload(s->runtime, "h", ERROR)
                        : plugin_load_source(s->runtime, "h", test_adder("h", 1), NULL, ERROR));
}

static void *keep_acting(void *data) {
    const actor *a = data;
    void *buffer = NULL;
    bool well = CHECK_OK(plugin_allocate(a->scene->runtime, COUNT * sizeof(float), &buffer, ERROR));
    for (unsigned round = 0; well && (round < 2 || !g_atomic_int_get(&a->scene->stop)); round++) {
        well = a->act(a->scene, buffer, round);
        g_usleep(500);
    }
    plugin_free(a->scene->runtime, buffer);
    return NULL;
}

static void every_call_works_while_code_changes(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_adder(runtime, "f", 1);
    test_load_adder(runtime, "f", 2);
    test_load_adder(runtime, "g", 7);
    test_load_version(runtime, "line.cu", 1);
    ASSERT_OK(plugin_load(runtime, test_input("tally.cu"), NULL, ERROR));
    scene s = {.runtime = runtime,
               .f = test_slot(runtime, "f"),
               .g = test_slot(runtime, "g"),
               .line = test_slot(runtime, "line"),
               .tally = test_slot(runtime, "tally")};
    ASSERT_OK(plugin_declare_slot(runtime, "chosen", "f", &s.chosen, ERROR));

    actor actors[] = {{&s, launch}, {&s, count},        {&s, count}, {&s, rebind},
                      {&s, set},    {&s, call_on_host}, {&s, look},  {&s, come_and_go}};
    GThread *threads[G_N_ELEMENTS(actors)];
    for (size_t i = 0; i < G_N_ELEMENTS(actors); i++)
        threads[i] = g_thread_new("actor", keep_acting, &actors[i]);
    for (size_t i = 0; i < test_amount(30, 4); i++) {
        if (!CHECK_OK(i % 3 ? plugin_rollback(runtime, "f", ERROR)
                            : plugin_load_source(runtime, "f", test_adder("f", 1), NULL, ERROR)))
            break;
    }
    g_atomic_int_set(&s.stop, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(actors); i++)
        g_thread_join(threads[i]);
    ASSERT_CHECKS_PASSED();
    ASSERT_EQUAL(test_number(runtime, "tally/calls"), s.tallied);
}

typedef struct listener {
    plugin_runtime *runtime;
    int inside, loads;
} listener;

static void hear(const plugin_event *event, void *user) {
    listener *l = user;
    CHECK(g_atomic_int_add(&l->inside, 1) == 0, "the callback ran twice at once");
    if (event->kind == PLUGIN_EVENT_LOADED) {
        l->loads++;
        CHECK(plugin_find(l->runtime, event->subject), "%s is not live", event->subject);
        plugin_report_free(plugin_inspect(l->runtime));
        g_usleep(5 * G_TIME_SPAN_MILLISECOND);
    }
    g_atomic_int_add(&l->inside, -1);
}

typedef struct loader {
    plugin_runtime *runtime;
    const char *name;
} loader;

static void *load_two_versions(void *data) {
    const loader *l = data;
    for (int amount = 1; amount <= 2; amount++)
        CHECK_OK(plugin_load_source(l->runtime, l->name, test_adder(l->name, amount), NULL, ERROR));
    return NULL;
}

static void loads_from_many_threads_all_arrive_with_events_in_turn(void **state) {
    test_fixture *fixture = *state;
    static listener heard;
    ASSERT_OK(plugin_runtime_create(PLUGIN_OPTIONS(plugin_runtime_options, .device = test_device(),
                                                   .on_event = hear, .user = &heard),
                                    &fixture->runtime, ERROR));
    plugin_runtime *runtime = heard.runtime = fixture->runtime;
    loader loaders[] = {{runtime, "f"}, {runtime, "g"}, {runtime, "h"}};
    GThread *threads[G_N_ELEMENTS(loaders)];
    for (size_t i = 0; i < G_N_ELEMENTS(loaders); i++)
        threads[i] = g_thread_new("loader", load_two_versions, &loaders[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(loaders); i++)
        g_thread_join(threads[i]);
    ASSERT_CHECKS_PASSED();
    for (size_t i = 0; i < G_N_ELEMENTS(loaders); i++)
        ASSERT_EQUAL(test_apply(runtime, loaders[i].name, 0), 2);
    assert_int_equal(heard.loads, 2 * G_N_ELEMENTS(loaders));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(every_call_works_while_code_changes),
        TEST_WITHOUT_RUNTIME(loads_from_many_threads_all_arrive_with_events_in_turn),
    };
    return RUN_TESTS(tests);
}
