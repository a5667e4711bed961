// Kernels that are specialised for their slots without being asked. On the fake driver, which runs
// no code, the same modules are built, loaded and picked, and only their results go unchecked.
#include "support.h"

#include <gpuplug/adapter.h>
#include <string.h>

#ifdef ON_FAKE_DRIVER
#include "../architectures/each_gpu.h"
#include "../faults/fake_driver.h"
#define ASSERT_COMPUTED(actual, expected) ((void)(actual), (void)(expected))
#else
#define ASSERT_COMPUTED ASSERT_EQUAL
#endif

static const char kernels[] =
    "PLUGIN_SLOT(first, float(float));\n"
    "PLUGIN_SLOT(second, float(float));\n"
    "__device__ int launches;\n"
    "__constant__ float gain = 1;\n"
    "static __constant__ float bias = 0;\n"
    "__device__ float spread(float x) { return x * 100; }\n"
    "inline __device__ float common(float x) { return x + 1000; }\n"
    "__device__ __forceinline__ float forced(float x) {\n"
    "    return x * 3;\n"
    "}\n"
    "__global__ void one(float *x) { ++launches; *x = gain * first(*x) + bias; }\n"
    "__global__ void both(float *x) { *x = second(first(*x)); }\n"
    "__global__ void helped(float *x) { *x = forced(common(first(*x))); }\n"
    "__global__ void none(float *x) { *x += 5; }\n"
    "__global__ void names(float *x) { *x = first(*x) + 100 * first.ref().slot; }\n"
    "__device__ plugin_ref<float(float)> other;\n"
    "__global__ void mixed(float *x) { *x = *x < 0 ? other(*x) : first(*x); }\n"
    "inline __device__ float2 swapped(float2 v) { return make_float2(v.y, v.x); }\n"
    "__global__ void turned(float *x) { *x = first(swapped(make_float2(0, *x)).x); }\n"
    "__device__ float (*held)(float) = spread;\n"
    "__device__ float cells[2] = {5, 6}, *cell = cells + 1;\n"
    "__global__ void pointed(float *x) { printf(\"%s\", \"\"); *x = first(*cell) + (held != 0); }\n"
    "__global__ void takes(float *x) { held = *x ? spread : common; *x = first(*x); }\n"
    "__global__ void roomy(float *x) {\n"
    "    extern __shared__ float room[];\n"
    "    ((volatile float *)room)[14000] = *x;\n"
    "    *x = first(((volatile float *)room)[14000]);\n"
    "}\n";

static void load(plugin_runtime *runtime, const char *name, const char *source) {
    ASSERT_OK(plugin_load_source(runtime, name, source, NULL, ERROR));
}

static void bind(plugin_runtime *runtime, const char *slot, const char *target) {
    ASSERT_OK(
        plugin_bind(runtime, test_slot(runtime, slot), test_slot(runtime, target), NULL, ERROR));
}

// "first" is bound to f, which adds 1, and "second" to g, which adds 2.
static plugin_runtime *load_scene(test_fixture *fixture) {
    plugin_runtime *runtime = fixture->runtime;
    ASSERT_OK(
        plugin_load_dispatcher(runtime, test_write(fixture, "kernels.cu", kernels), NULL, ERROR));
    test_load_adder(runtime, "f", 1);
    test_load_adder(runtime, "g", 2);
    bind(runtime, "first", "f");
    bind(runtime, "second", "g");
    return runtime;
}

static plugin_runtime *start_without_switch(void **state) {
#ifdef ON_FAKE_DRIVER
    start_on(*state, REFERENCE_ARCHITECTURE);
#else
    test_start(*state, NULL);
#endif
    return load_scene(*state);
}

static plugin_runtime *start(void **state) {
    plugin_runtime *runtime = start_without_switch(state);
    ASSERT_OK(plugin_auto_inline(runtime, true, ERROR));
    return runtime;
}

static int finish(void **state) {
    const int result = test_tear_down(state);
#ifdef ON_FAKE_DRIVER
    assert_string_equal(fake_misuse(), "");
    assert_int_equal(fake_live(FAKE_MODULE) + fake_live(FAKE_MEMORY), 0);
#endif
    return result;
}

typedef struct question {
    plugin_kernel *kernel;
    bool specialised;
} question;

static bool compare_functions(plugin_work *work, void *data) {
    question *q = data;
    const struct CUfunc_st *picked = plugin_work_launch_function(work, q->kernel);
    q->specialised = picked && picked != plugin_work_function(work, q->kernel);
    return false;
}

// Whether a launch would now pick a specialised kernel. Asking counts as one.
static bool is_picked(plugin_runtime *runtime, const char *kernel) {
    question q = {test_kernel(runtime, kernel), false};
    ASSERT_OK(plugin_submit(runtime, NULL, compare_functions, &q, ERROR));
    return q.specialised;
}

// Why the slot's kernels are not specialised, or "". Static.
static const char *reason_of(plugin_runtime *runtime, const char *slot) {
    static char reason[2000];
    g_autoptr(plugin_slot_list) list = test_list(runtime, NULL);
    const char *text = test_slot_info(list, slot)->reason;
    g_strlcpy(reason, text ? text : "", sizeof reason);
    return reason;
}

static plugin_form form_of(plugin_runtime *runtime, const char *slot) {
    g_autoptr(plugin_slot_list) list = test_list(runtime, NULL);
    return test_slot_info(list, slot)->form;
}

static bool try_to_specialise(plugin_runtime *runtime, const char *kernel) {
    is_picked(runtime, kernel);
    ASSERT_OK(plugin_wait_inlined(runtime, ERROR));
    return is_picked(runtime, kernel);
}

static void specialise(plugin_runtime *runtime, const char *kernel) {
    if (!try_to_specialise(runtime, kernel))
        fail_msg("%s is not specialised: %s", kernel, reason_of(runtime, "first"));
}

static void a_kernel_that_is_launched_again_is_specialised(void **state) {
    plugin_runtime *runtime = start(state);
    const uint64_t generation = test_generation(runtime);
    ASSERT_COMPUTED(test_run_kernel(runtime, "one", 10), 11);
    assert_int_equal(form_of(runtime, "first"), PLUGIN_FORM_TABLE);
    ASSERT_COMPUTED(test_run_kernel(runtime, "one", 10), 11);
    test_await_events(*state, PLUGIN_EVENT_INLINED, "first runs inlined in one", 1);
    assert_true(is_picked(runtime, "one"));
    assert_int_equal(form_of(runtime, "first"), PLUGIN_FORM_INLINED);
    assert_int_equal(form_of(runtime, "second"), PLUGIN_FORM_TABLE);
    ASSERT_COMPUTED(test_run_kernel(runtime, "one", 10), 11);
    ASSERT_COMPUTED(test_number(runtime, "launches"), 3);
    assert_int_equal(test_generation(runtime), generation);

    assert_false(try_to_specialise(runtime, "none"));
    ASSERT_OK(plugin_auto_inline(runtime, false, ERROR));
    assert_false(is_picked(runtime, "one"));
    assert_int_equal(form_of(runtime, "first"), PLUGIN_FORM_TABLE);
}

static void the_switch_is_off_at_first(void **state) {
    plugin_runtime *runtime = start_without_switch(state);
    for (int i = 0; i < 3; i++)
        assert_false(try_to_specialise(runtime, "one"));
}

static void it_outlives_unrelated_commits_and_shares_their_state(void **state) {
    plugin_runtime *runtime = start(state);
    specialise(runtime, "one");
    for (int i = 1; i <= 10; i++) {
        g_autofree char *number = g_strdup_printf("%d", i);
        ASSERT_OK(plugin_set(runtime, "gain", number, NULL, ERROR));
        test_load_adder(runtime, "g", 3 + i % 2);
        ASSERT_OK(plugin_set(runtime, "bias", number, NULL, ERROR));
        assert_true(is_picked(runtime, "one"));
        ASSERT_COMPUTED(test_run_kernel(runtime, "one", 9), 11 * i);
        ASSERT_COMPUTED(test_number(runtime, "launches"), i);
    }
    assert_int_equal(test_count_events(*state, PLUGIN_EVENT_INLINED, ""), 1);
}

static void an_earlier_binding_costs_nothing(void **state) {
    plugin_runtime *runtime = start(state);
    specialise(runtime, "both");
    bind(runtime, "first", "g");
    assert_false(is_picked(runtime, "both"));
    ASSERT_COMPUTED(test_run_kernel(runtime, "both", 0), 4);
    specialise(runtime, "both");
    const uint64_t generation = test_generation(runtime);
    for (int i = 0; i < 4; i++) {
        bind(runtime, "first", i % 2 ? "g" : "f");
        assert_true(is_picked(runtime, "both"));
        ASSERT_COMPUTED(test_run_kernel(runtime, "both", 0), 3 + i % 2);
    }
    assert_int_equal(test_generation(runtime), generation);

    test_load_adder(runtime, "g", 7);
    assert_false(is_picked(runtime, "both"));
    ASSERT_COMPUTED(test_run_kernel(runtime, "both", 0), 14);
    specialise(runtime, "both");
    ASSERT_COMPUTED(test_run_kernel(runtime, "both", 0), 14);
    ASSERT_OK(plugin_rollback(runtime, "g", ERROR));
    assert_true(is_picked(runtime, "both"));
    ASSERT_COMPUTED(test_run_kernel(runtime, "both", 0), 4);
}

static void a_plugin_keeps_its_variables_and_parameters(void **state) {
    plugin_runtime *runtime = start(state);
    load(runtime, "line",
         "struct Line { float slope = 2; };\n"
         "PLUGIN_PARAMETERS(Line, slope);\n"
         "static __device__ int calls;\n"
         "__constant__ float steps[2] = {10, 20};\n"
         "__device__ float line(const Line &p, float x) {\n"
         "    static int odd;\n"
         "    const char *digits = \"37\";\n"
         "    odd ^= 1;\n"
         "    return p.slope * x + steps[odd] + 100 * ++calls + 1000 * (digits[odd] - '0');\n"
         "}\n");
    ASSERT_OK(
        plugin_instantiate(runtime, "steep", "line", PLUGIN_PAIRS({"slope", "5"}), NULL, ERROR));
    bind(runtime, "first", "steep");
    ASSERT_COMPUTED(test_run_kernel(runtime, "names", 1), 7125 + 100 * test_slot(runtime, "first"));
    specialise(runtime, "names");
    ASSERT_COMPUTED(test_run_kernel(runtime, "names", 1), 3215 + 100 * test_slot(runtime, "first"));
    ASSERT_COMPUTED(test_apply(runtime, "line", 1), 7322);

    // The table outgrows its memory, and the parameters move with it.
    plugin_transaction *many = plugin_transaction_new(runtime);
    for (int i = 0; i < 400; i++) {
        g_autofree char *name = g_strdup_printf("copy%d", i);
        ASSERT_OK(plugin_transaction_instantiate(many, name, "line", NULL, ERROR));
    }
    ASSERT_OK(plugin_transaction_commit(many, ERROR));
    ASSERT_OK(plugin_set(runtime, "steep.slope", "8", NULL, ERROR));
    assert_true(is_picked(runtime, "names"));
    ASSERT_COMPUTED(test_run_kernel(runtime, "names", 1), 3418 + 100 * test_slot(runtime, "first"));
}

static void variables_with_pointers_are_the_generations(void **state) {
    plugin_runtime *runtime = start(state);
    specialise(runtime, "pointed");
    ASSERT_OK(plugin_set(runtime, "cells", "7, 8", NULL, ERROR));
    ASSERT_COMPUTED(test_run_kernel(runtime, "pointed", 0), 10);
    assert_false(try_to_specialise(runtime, "takes"));
    ASSERT_CONTAINS(reason_of(runtime, "first"), "takes the address of");
}

static void ordinary_code_is_inlined(void **state) {
    static const struct {
        const char *source;
        float result; // of `helped`, for 0
    } plugins[] = {
        {"inline __device__ float2 max(float2 a, float2 b) { return {max(a.x, b.x), a.y}; }\n"
         "__device__ float p(float x) { return max(x, 1.5f) + max(float2{x}, float2{2}).x; }\n",
         3010.5F},
        {"extern __constant__ float gain;\n"
         "__device__ float spread(float);\n"
         "__device__ float p(float x) { return spread(x + gain); }\n",
         3300},
        {"extern \"C\" __device__ float inner(float x) { return x + 1; }\n"
         "inline __device__ float common(float x) { return x + 1000; }\n"
         "__device__ float p(float x) { return common(inner(x)); }\n",
         6003},
        // In a namespace of its own, this one's namesake does no harm.
        {"inline __device__ float common(float x) { return x + 1; }\n"
         "__device__ float p(float x) { return common(x); }\n",
         3003},
    };
    plugin_runtime *runtime = start(state);
    for (size_t i = 0; i < G_N_ELEMENTS(plugins); i++) {
        load(runtime, "p", plugins[i].source);
        bind(runtime, "first", "p");
        ASSERT_COMPUTED(test_run_kernel(runtime, "helped", 0), plugins[i].result);
        specialise(runtime, "helped");
        ASSERT_COMPUTED(test_run_kernel(runtime, "helped", 0), plugins[i].result);
    }
}

// As when both include one header of vector functions, each of which calls its file's own copy of a
// static one.
static void equal_definitions_are_no_clash(void **state) {
    plugin_runtime *runtime = start(state);
    load(runtime, "p",
         "inline __device__ float2 swapped(float2 v) { return make_float2(v.y, v.x); }\n"
         "inline __device__ float2 max(float2 a, float2 b) { return a.x > b.x ? a : b; }\n"
         "__device__ float p(float x) { return swapped(make_float2(0, max(x, 1.5f))).x; }\n");
    bind(runtime, "first", "p");
    specialise(runtime, "turned");
    ASSERT_COMPUTED(test_run_kernel(runtime, "turned", 1), 1.5);
}

static void definitions_that_differ_are_refused_with_both_places(void **state) {
    static const struct {
        const char *definition, *place;
        float result;
    } plugins[] = {
        {"inline __device__ float common(float x) { return x + 1; }\n#define USE common\n",
         "kernels.cu:7", 3006},
        {"__device__ float common(float x) { return x + 1; }\n#define USE common\n", "kernels.cu:7",
         3006},
        {"__device__ __forceinline__ float forced(float x) { return x * 2; }\n#define USE forced\n",
         "kernels.cu:9", 3006},
        {"__device__ float spread(float x) { return x * 2; }\n#define USE spread\n", "kernels.cu:6",
         3006},
        {"__device__ int launches = 2;\n#define USE launches *\n", "kernels.cu:3", 3006},
    };
    plugin_runtime *runtime = start(state);
    for (size_t i = 0; i < G_N_ELEMENTS(plugins); i++) {
        // No namespace can hold a plugin that uses the dispatcher's variable.
        g_autofree char *source =
            g_strconcat(plugins[i].definition,
                        "extern __constant__ float gain;\n"
                        "__device__ float p(float x) { return USE(x + gain); }\n",
                        NULL);
        ASSERT_OK(plugin_load(runtime, test_write(*state, "p.cu", source), NULL, ERROR));
        bind(runtime, "first", "p");
        assert_false(try_to_specialise(runtime, "helped"));
        ASSERT_CONTAINS(reason_of(runtime, "first"), "p.cu:1");
        ASSERT_CONTAINS(reason_of(runtime, "first"), plugins[i].place);
        ASSERT_COMPUTED(test_run_kernel(runtime, "helped", 0), plugins[i].result);
    }
}

static void what_stays_on_the_table_says_why(void **state) {
    plugin_runtime *runtime = start(state);
    assert_false(try_to_specialise(runtime, "mixed"));
    ASSERT_CONTAINS(reason_of(runtime, "first"), "kernel mixed is not specialised: it also calls");
    ASSERT_COMPUTED(test_run_kernel(runtime, "mixed", 1), 2);
    assert_false(try_to_specialise(runtime, "mixed"));
    assert_int_equal(test_count_events(*state, PLUGIN_EVENT_WARNING, "mixed is not specialised"),
                     1);

    ASSERT_OK(plugin_load_source(runtime, "g", test_adder("g", 2), LOAD_OPTIONS(.fast_math = true),
                                 ERROR));
    assert_false(try_to_specialise(runtime, "both"));
    ASSERT_CONTAINS(reason_of(runtime, "second"), "fast_math");
}

static void a_kernel_follows_edits_of_the_dispatchers_other_files(void **state) {
    plugin_runtime *runtime = start(state);
    const char *const helpers[] = {
        "__device__ float helper(float x) { return x; }\n",
        "PLUGIN_SLOT(first, float(float));\n"
        "__device__ float helper(float x) { return first(x); }\n",
        "PLUGIN_SLOT(first, float(float));\nPLUGIN_SLOT(second, float(float));\n"
        "__device__ float helper(float x) { return second(first(x)); }\n",
    };
    const float results[] = {0, 1, 3};
    for (size_t i = 0; i < G_N_ELEMENTS(helpers); i++) {
        ASSERT_OK(plugin_load_dispatcher_source(runtime, "helper", helpers[i], NULL, ERROR));
        ASSERT_OK(
            plugin_load_dispatcher_source(runtime, "caller",
                                          "__device__ float helper(float);\n"
                                          "__global__ void calls(float *x) { *x = helper(*x); }\n",
                                          NULL, ERROR));
        assert_int_equal(try_to_specialise(runtime, "calls"), i > 0);
        ASSERT_COMPUTED(test_run_kernel(runtime, "calls", 0), results[i]);
    }
}

static void a_kernel_keeps_its_attributes(void **state) {
    enum { MAX_DYNAMIC_SHARED_SIZE_BYTES = 8, ROOM = 60000 };
    plugin_runtime *runtime = start(state);
    plugin_kernel *kernel = test_kernel(runtime, "roomy");
    specialise(runtime, "roomy");
    ASSERT_OK(plugin_kernel_set_attribute(test_kernel(runtime, "roomy(float*)"),
                                          MAX_DYNAMIC_SHARED_SIZE_BYTES, ROOM, ERROR));
    float x = 4;
    float *value = test_upload(runtime, &x, sizeof x);
    ASSERT_OK(plugin_launch(
        kernel,
        PLUGIN_OPTIONS(plugin_launch_config, .grid = {1}, .block = {1}, .shared_bytes = ROOM),
        ARGUMENTS(&value), ERROR));
    test_download(runtime, &x, value, sizeof x);
    plugin_free(runtime, value);
    ASSERT_COMPUTED(x, 5);
    assert_true(is_picked(runtime, "roomy"));
}

// Each instance has a module of its own, though all but the first come from the cache.
static void only_so_many_stay_loaded(void **state) {
    enum { INSTANCES = 70, MOST = 64 };
    plugin_runtime *runtime = start(state);
    load(runtime, "line",
         "struct Line { float offset = 0; };\n"
         "PLUGIN_PARAMETERS(Line, offset);\n"
         "__device__ float line(const Line &p, float x) { return x + p.offset; }\n");
    for (int i = 0; i < INSTANCES; i++) {
        g_autofree char *name = g_strdup_printf("by%d", i);
        ASSERT_OK(plugin_instantiate(runtime, name, "line", PLUGIN_PAIRS({"offset", name + 2}),
                                     NULL, ERROR));
        bind(runtime, "first", name);
        specialise(runtime, "one");
    }
    for (int i = INSTANCES - 1; i >= 0; i--) {
        g_autofree char *name = g_strdup_printf("by%d", i);
        bind(runtime, "first", name);
        assert_int_equal(is_picked(runtime, "one"), i >= INSTANCES - MOST);
        ASSERT_COMPUTED(test_run_kernel(runtime, "one", 0), i);
    }
}

typedef struct launcher {
    plugin_runtime *runtime;
    plugin_kernel *kernel;
    float *value;
    gint stop, failures, launches;
} launcher;

static void *keep_launching(void *data) {
    launcher *l = data;
    for (; !g_atomic_int_get(&l->stop); l->launches++) {
        l->failures +=
            test_launch(l->kernel, 1, 1, NULL, ARGUMENTS(&l->value), NULL) != PLUGIN_OK ||
            plugin_wait(l->runtime, NULL, NULL) != PLUGIN_OK;
        g_usleep(100);
    }
    return NULL;
}

static void launches_go_on_beside_edits_and_rebinds(void **state) {
    plugin_runtime *runtime = start(state);
    const float zero = 0;
    launcher l = {
        runtime, test_kernel(runtime, "one"), test_upload(runtime, &zero, sizeof zero), 0, 0, 0};
    GThread *thread = g_thread_new(NULL, keep_launching, &l);
    for (int i = 0; i < 8; i++) {
        test_load_adder(runtime, i % 3 ? "f" : "g", 3 + i);
        bind(runtime, "first", i % 2 ? "f" : "g");
        if (i % 2)
            ASSERT_OK(plugin_wait_inlined(runtime, ERROR));
    }
    g_atomic_int_set(&l.stop, 1);
    g_thread_join(thread);
    plugin_free(runtime, l.value);
    assert_int_equal(l.failures, 0);
    ASSERT_COMPUTED(test_number(runtime, "launches"), l.launches);
    specialise(runtime, "one");
    ASSERT_COMPUTED(test_run_kernel(runtime, "one", 0), 10);
}

#ifdef ON_FAKE_DRIVER
static void every_gpu_gets_one(void **state) {
    for (const int *architecture = architectures(); *architecture; architecture++) {
        start_on(*state, *architecture);
        plugin_runtime *runtime = load_scene(*state);
        ASSERT_OK(plugin_auto_inline(runtime, true, ERROR));
        specialise(runtime, "one");
        assert_false(try_to_specialise(runtime, "mixed"));
        ASSERT_CONTAINS(reason_of(runtime, "first"), "it also calls");
    }
}

static void a_driver_that_refuses_the_module_leaves_the_table(void **state) {
    plugin_runtime *runtime = start(state);
    for (unsigned nth = 1;; nth++) {
        g_autofree char *name = g_strdup_printf("copy%u", nth);
        ASSERT_OK(plugin_instantiate(runtime, name, "f", NULL, NULL, ERROR));
        bind(runtime, "first", name);
        is_picked(runtime, "one");
        fake_fail(nth, CUDA_ERROR_OUT_OF_MEMORY, false);
        plugin_wait_inlined(runtime, NULL);
        if (!fake_stop_failing())
            break;
        test_run_kernel(runtime, "one", 0);
    }
    assert_true(is_picked(runtime, "one"));
    assert_int_equal(form_of(runtime, "first"), PLUGIN_FORM_INLINED);
}
#endif

#define CASE(function)                                                                             \
    cmocka_unit_test_setup_teardown(function, test_set_up_without_runtime, finish)

int main(int argc, G_GNUC_UNUSED char **argv) {
    const struct CMUnitTest tests[] = {
        CASE(a_kernel_that_is_launched_again_is_specialised),
        CASE(the_switch_is_off_at_first),
        CASE(it_outlives_unrelated_commits_and_shares_their_state),
        CASE(an_earlier_binding_costs_nothing),
        CASE(a_plugin_keeps_its_variables_and_parameters),
        CASE(variables_with_pointers_are_the_generations),
        CASE(ordinary_code_is_inlined),
        CASE(equal_definitions_are_no_clash),
        CASE(definitions_that_differ_are_refused_with_both_places),
        CASE(what_stays_on_the_table_says_why),
        CASE(a_kernel_follows_edits_of_the_dispatchers_other_files),
        CASE(a_kernel_keeps_its_attributes),
        CASE(only_so_many_stay_loaded),
        CASE(launches_go_on_beside_edits_and_rebinds),
#ifdef ON_FAKE_DRIVER
        CASE(a_driver_that_refuses_the_module_leaves_the_table),
#endif
    };
#ifdef ON_FAKE_DRIVER
    const struct CMUnitTest slow[] = {CASE(every_gpu_gets_one)};
    return argc > 1 ? cmocka_run_group_tests(slow, NULL, NULL)
                    : cmocka_run_group_tests(tests, NULL, NULL);
#else
    (void)argc;
    return RUN_TESTS(tests);
#endif
}
