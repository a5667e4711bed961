// The gate: launches, rebinds and set values keep their order in streams and across generations.
#include "gpu.h"

typedef struct bench {
    plugin_runtime *runtime;
    plugin_slot rule;
    cudaStream_t stream;
    float *results;
} bench;

// The slot "rule" starts at f, which adds 1 and would add 3 after a rollback. g adds 2.
static bench set_up_bench(void **state) {
    bench b = {test_runtime(state), 0, test_stream(), test_mapped(8 * sizeof(float))};
    test_load_folder(b.runtime, "ordering");
    test_load_adder(b.runtime, "f", 3);
    test_load_adder(b.runtime, "f", 1);
    test_load_adder(b.runtime, "g", 2);
    ASSERT_OK(plugin_declare_slot(b.runtime, "rule", "f", &b.rule, ERROR));
    // The driver may load a kernel at its first launch, and wait for others to do so.
    ASSERT_EQUAL(test_run_kernel(b.runtime, "apply_rule", 0), 1);
    return b;
}

static void delay(const bench *b) {
    unsigned duration_ms = 50;
    ASSERT_OK(test_launch(test_kernel(b->runtime, "delay"), 1, 1, b->stream,
                          ARGUMENTS(&duration_ms), ERROR));
}

static void apply_rule(const bench *b, cudaStream_t stream, size_t index) {
    float *value = &b->results[index];
    ASSERT_OK(
        test_launch(test_kernel(b->runtime, "apply_rule"), 1, 1, stream, ARGUMENTS(&value), ERROR));
}

static void rebinds_and_values_are_ordered_in_their_stream(void **state) {
    const bench b = set_up_bench(state);
    delay(&b);
    apply_rule(&b, b.stream, 0);
    ASSERT_OK(plugin_bind(b.runtime, b.rule, test_slot(b.runtime, "g"), b.stream, ERROR));
    apply_rule(&b, b.stream, 1);
    ASSERT_OK(plugin_set(b.runtime, "bias", "10", b.stream, ERROR));
    apply_rule(&b, b.stream, 2);
    ASSERT_OK(plugin_set(b.runtime, "bias", "20", b.stream, ERROR));
    ASSERT_OK(plugin_bind(b.runtime, b.rule, test_slot(b.runtime, "f"), b.stream, ERROR));
    apply_rule(&b, b.stream, 3);
    double total = 0;
    ASSERT_OK(plugin_get_numbers(b.runtime, "total", &total, 1, b.stream, ERROR));
    ASSERT_EQUAL(total, 5);
    assert_memory_equal(b.results, ((float[]){1, 2, 12, 21}), 4 * sizeof(float));
}

static void queued_work_keeps_its_generation_and_its_effects_are_carried(void **state) {
    const bench b = set_up_bench(state);
    cudaStream_t other = test_stream();
    plugin_transaction *transaction = plugin_transaction_new(b.runtime);
    ASSERT_OK(plugin_transaction_rollback(transaction, "f", ERROR));
    ASSERT_OK(plugin_transaction_prepare(transaction, ERROR));
    delay(&b);
    apply_rule(&b, b.stream, 0);
    ASSERT_OK(plugin_set(b.runtime, "bias", "10", b.stream, ERROR));
    ASSERT_OK(plugin_transaction_commit(transaction, ERROR));

    apply_rule(&b, other, 1);
    ASSERT_OK(plugin_wait(b.runtime, other, ERROR));
    ASSERT_EQUAL(b.results[0], 1);
    ASSERT_EQUAL(b.results[1], 13);
    ASSERT_EQUAL(test_number(b.runtime, "total"), 3);
    test_await_unloading(b.runtime, 0);
}

// After so many launches the library stops leaving an event behind each.
static void launch_many(const bench *b) {
    for (int i = 0; i < 200; i++)
        apply_rule(b, b->stream, 7);
}

static void a_commit_without_code_comes_after_untracked_work(void **state) {
    const bench b = set_up_bench(state);
    launch_many(&b);
    delay(&b);
    apply_rule(&b, b.stream, 0);
    ASSERT_OK(plugin_declare_slot(b.runtime, "rule", "g", NULL, ERROR));
    delay(&b);
    apply_rule(&b, b.stream, 1);
    ASSERT_OK(plugin_declare_slot(b.runtime, "rule", "f", NULL, ERROR));
    cudaStream_t other = test_stream();
    apply_rule(&b, other, 2);
    ASSERT_OK(plugin_wait(b.runtime, other, ERROR));
    assert_memory_equal(b.results, ((float[]){1, 2, 1}), 3 * sizeof(float));
}

static void an_edit_restarts_a_variable_after_untracked_work(void **state) {
    const bench b = set_up_bench(state);
    const char *source = "__device__ float calls = START;\n"
                         "__device__ float counting(float) { return ++calls; }\n";
    for (const char *const *start = PLUGIN_STRINGS("1000", "0"); *start; start++)
        ASSERT_OK(plugin_load_source(b.runtime, "counting", source,
                                     LOAD_OPTIONS(.defines = PLUGIN_PAIRS({"START", *start})),
                                     ERROR));
    ASSERT_OK(plugin_declare_slot(b.runtime, "rule", "counting", NULL, ERROR));
    launch_many(&b);
    for (int i = 0; i < 6; i++)
        delay(&b);
    apply_rule(&b, b.stream, 0);
    ASSERT_OK(plugin_rollback(b.runtime, "counting", ERROR));
    apply_rule(&b, b.stream, 1);
    ASSERT_OK(plugin_wait(b.runtime, b.stream, ERROR));
    assert_memory_equal(b.results, ((float[]){201, 1001}), 2 * sizeof(float));
}

static void slots_work_once_the_table_has_grown(void **state) {
    const bench b = set_up_bench(state);
    delay(&b);
    apply_rule(&b, b.stream, 0);
    plugin_transaction *many = plugin_transaction_new(b.runtime);
    for (int i = 1000; i < 2000; i++) {
        g_autofree char *name = g_strdup_printf("slot%d", i);
        ASSERT_OK(plugin_transaction_bind(many, name, "g", ERROR));
    }
    ASSERT_OK(plugin_transaction_commit(many, ERROR));
    ASSERT_EQUAL(test_apply(b.runtime, "slot1999", 10), 12);
    ASSERT_OK(plugin_bind(b.runtime, b.rule, test_slot(b.runtime, "g"), b.stream, ERROR));
    apply_rule(&b, b.stream, 1);
    ASSERT_OK(plugin_wait(b.runtime, b.stream, ERROR));
    assert_memory_equal(b.results, ((float[]){1, 2}), 2 * sizeof(float));
}

static void a_shared_constant_is_the_dispatchers(void **state) {
    const bench b = set_up_bench(state);
    ASSERT_OK(plugin_load_source(b.runtime, "biased",
                                 "__constant__ float bias;\n"
                                 "__device__ unsigned long long total;\n"
                                 "__device__ float biased(float) { return bias + total; }\n",
                                 LOAD_OPTIONS(.share = PLUGIN_STRINGS("bias", "total")), ERROR));
    ASSERT_OK(plugin_set(b.runtime, "bias", "10", NULL, ERROR));
    ASSERT_EQUAL(test_apply(b.runtime, "biased", 0), 11);
}

static void a_queued_rebind_is_not_lost_to_a_commit(void **state) {
    const bench b = set_up_bench(state);
    plugin_transaction *transaction = plugin_transaction_new(b.runtime);
    ASSERT_OK(plugin_transaction_rollback(transaction, "f", ERROR));
    ASSERT_OK(plugin_transaction_prepare(transaction, ERROR));
    delay(&b);
    ASSERT_OK(plugin_bind(b.runtime, b.rule, test_slot(b.runtime, "g"), b.stream, ERROR));
    ASSERT_OK(plugin_transaction_commit(transaction, ERROR));
    ASSERT_EQUAL(test_run_kernel(b.runtime, "apply_rule", 0), 2);
}

static void a_stream_may_be_destroyed_with_work_in_it(void **state) {
    const bench b = set_up_bench(state);
    delay(&b);
    apply_rule(&b, b.stream, 0);
    ASSERT_CUDA(cudaStreamDestroy(b.stream));
    ASSERT_OK(plugin_rollback(b.runtime, "f", ERROR));
    ASSERT_EQUAL(test_number(b.runtime, "total"), 2);
    ASSERT_EQUAL(b.results[0], 1);
}

static void destroying_the_runtime_waits_for_its_work(void **state) {
    const bench b = set_up_bench(state);
    delay(&b);
    apply_rule(&b, b.stream, 0);
    test_fixture *fixture = *state;
    g_clear_pointer(&fixture->runtime, plugin_runtime_destroy);
    ASSERT_EQUAL(b.results[0], 1);
}

static void a_replaced_dispatcher_keeps_its_variables(void **state) {
    const bench b = set_up_bench(state);
    ASSERT_OK(plugin_load_dispatcher(b.runtime, test_gpu_input("ordering/kernels.cu"),
                                     LOAD_OPTIONS(.defines = PLUGIN_PAIRS({"EDITED", NULL})),
                                     ERROR));
    ASSERT_EQUAL(test_run_kernel(b.runtime, "apply_rule", 0), 1);
    ASSERT_EQUAL(test_number(b.runtime, "total"), 2);
}

enum { BLOCKS = 4, THREADS = 64, BURST = 8 };

typedef struct launcher {
    plugin_runtime *runtime;
    plugin_kernel *count;
    plugin_slot tally;
    cudaStream_t stream;
    const int *stop;
    uint64_t launches;
} launcher;

static void *keep_counting(void *data) {
    launcher *l = data;
    while (CHECK_OK(test_launch(l->count, BLOCKS, THREADS, l->stream, ARGUMENTS(&l->tally), ERROR)))
        if (++l->launches % BURST == 0 &&
            (!CHECK_OK(plugin_wait(l->runtime, l->stream, ERROR)) || g_atomic_int_get(l->stop)))
            break;
    return NULL;
}

static void counters_are_exact_after_500_unrelated_reloads(void **state) {
    plugin_runtime *runtime = set_up_bench(state).runtime;
    ASSERT_OK(plugin_load(runtime, test_input("tally.cu"), NULL, ERROR));
    ASSERT_OK(plugin_set(runtime, "total", "0", NULL, ERROR));
    ASSERT_OK(plugin_wait(runtime, NULL, ERROR));
    const uint64_t first = test_generation(runtime);

    int stop = 0;
    cudaStream_t streams[] = {test_stream(), test_stream(), cudaStreamPerThread, NULL};
    launcher launchers[G_N_ELEMENTS(streams)];
    GThread *threads[G_N_ELEMENTS(streams)];
    plugin_kernel *count = test_kernel(runtime, "count");
    const plugin_slot tally = test_slot(runtime, "tally");
    for (size_t i = 0; i < G_N_ELEMENTS(streams); i++) {
        launchers[i] = (launcher){runtime, count, tally, streams[i], &stop, 0};
        threads[i] = g_thread_new("launcher", keep_counting, &launchers[i]);
    }
    const size_t reloads = test_amount(500, 10);
    for (size_t i = 0; i < reloads; i++) {
        if (!CHECK_OK(
                plugin_load_source(runtime, "f", test_adder("f", i % 2 ? 1 : 3), NULL, ERROR)))
            break;
    }
    g_atomic_int_set(&stop, 1);
    uint64_t launches = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(streams); i++) {
        g_thread_join(threads[i]);
        launches += launchers[i].launches;
    }
    print_message("%" G_GUINT64_FORMAT " launches across %zu reloads\n", launches, reloads);
    ASSERT_CHECKS_PASSED();
    assert_int_equal(test_generation(runtime), first + reloads);
    ASSERT_EQUAL(test_number(runtime, "total"), (double)(launches * BLOCKS * THREADS));
    ASSERT_EQUAL(test_number(runtime, "tally/calls"), (double)(launches * BLOCKS * THREADS));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(rebinds_and_values_are_ordered_in_their_stream),
        TEST(queued_work_keeps_its_generation_and_its_effects_are_carried),
        TEST(a_commit_without_code_comes_after_untracked_work),
        TEST(an_edit_restarts_a_variable_after_untracked_work),
        TEST(slots_work_once_the_table_has_grown),
        TEST(a_shared_constant_is_the_dispatchers),
        TEST(a_queued_rebind_is_not_lost_to_a_commit),
        TEST(a_stream_may_be_destroyed_with_work_in_it),
        TEST(destroying_the_runtime_waits_for_its_work),
        TEST(a_replaced_dispatcher_keeps_its_variables),
        TEST(counters_are_exact_after_500_unrelated_reloads),
    };
    return RUN_TESTS(tests);
}
