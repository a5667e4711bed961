// A program with a state directory, which makes the same calls at each start.
#include "support.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

#define GAIN "__device__ float gain = 1;\n__device__ float scale(float x) { return gain * x; }\n"

static plugin_runtime *restart_within(void **state, size_t bytes) {
    test_fixture *fixture = *state;
    g_clear_pointer(&fixture->runtime, plugin_runtime_destroy);
    test_start(fixture, PLUGIN_OPTIONS(
                            plugin_runtime_options, .state_directory = test_path(fixture, "state"),
                            .limits = PLUGIN_OPTIONS(plugin_limits, .state_bytes = bytes)));
    return fixture->runtime;
}

static plugin_runtime *restart(void **state) {
    return restart_within(state, 0);
}

static size_t journal_size(void **state) {
    struct stat status;
    assert_int_equal(stat(test_path(*state, "state/journal"), &status), 0);
    return (size_t)status.st_size;
}

static plugin_status commit_value(plugin_runtime *runtime, const char *name, const char *text) {
    plugin_transaction *transaction = plugin_transaction_new(runtime);
    ASSERT_OK(plugin_transaction_set(transaction, name, text, ERROR));
    return plugin_transaction_commit(transaction, ERROR);
}

static void rebinds_and_values_wait_for_no_disk_and_are_kept_later(void **state) {
    plugin_runtime *runtime = restart(state);
    ASSERT_OK(
        plugin_load_source(runtime, "scale", GAIN "__device__ float raw = 2;\n", NULL, ERROR));
    test_load_adder(runtime, "add", 1);
    plugin_slot rule = 0;
    ASSERT_OK(plugin_declare_slot(runtime, "rule", "add", &rule, ERROR));
    const size_t size = journal_size(state);
    ASSERT_OK(plugin_bind(runtime, rule, test_slot(runtime, "scale"), NULL, ERROR));
    ASSERT_OK(plugin_set(runtime, "gain", "0.1", NULL, ERROR));
    ASSERT_OK(plugin_write(runtime, "raw", &(float){9}, sizeof(float), NULL, ERROR));
    assert_int_equal(journal_size(state), size);

    runtime = restart(state);
    ASSERT_EQUAL(test_apply(runtime, "rule", 1), 0.1F);
    ASSERT_EQUAL(test_number(runtime, "raw"), 2);
    ASSERT_OK(plugin_declare_slot(runtime, "rule", "add", &rule, ERROR));
    ASSERT_EQUAL(test_apply(runtime, "rule", 1), 2);
    ASSERT_FAILS(PLUGIN_ERROR_CONFLICT,
                 plugin_restore_state(runtime, test_path(*state, "b"), ERROR),
                 "one state directory");
}

static void start_program(plugin_runtime *runtime, int amount) {
    test_load_adder(runtime, "add", amount);
    const char *gain = amount == 1 ? "2" : "3";
    ASSERT_OK(plugin_load_source(runtime, "scale", GAIN,
                                 LOAD_OPTIONS(.variables = PLUGIN_PAIRS({"gain", gain})), ERROR));
    ASSERT_OK(plugin_declare_slot(runtime, "rule", "scale", &(plugin_slot){0}, ERROR));
}

static void the_same_start_does_not_undo_what_came_from_outside(void **state) {
    plugin_runtime *runtime = restart(state);
    start_program(runtime, 1);
    g_autofree char *manifest =
        g_strdup_printf("version: 1\nplugins: [{name: add, code: '%s'}]\nslots: {rule: add}\n"
                        "variables: {gain: 7}\n",
                        test_adder("add", 2));
    ASSERT_OK(plugin_watch(runtime, test_write(*state, "outside.yaml", manifest), NULL, ERROR));

    start_program(runtime = restart(state), 1);
    ASSERT_EQUAL(test_apply(runtime, "rule", 10), 12);
    ASSERT_EQUAL(test_number(runtime, "gain"), 7);
    test_load_adder(runtime, "add", 1);
    ASSERT_EQUAL(test_apply(runtime, "rule", 10), 11);
    start_program(runtime = restart(state), 3);
    ASSERT_EQUAL(test_apply(runtime, "rule", 10), 13);
    ASSERT_EQUAL(test_number(runtime, "gain"), 3);
}

static void a_program_cannot_load_what_is_held_back(void **state) {
    plugin_runtime *runtime = restart(state);
    test_load_adder(runtime, "add", 1);
    test_load_adder(runtime, "add", 2);
    plugin_note_fault(runtime);
    test_load_adder(runtime = restart(state), "add", 2);
    ASSERT_EQUAL(test_apply(runtime, "add", 0), 1);
    assert_int_equal(test_count_events(*state, PLUGIN_EVENT_HELD, "add version 2"), 1);

    plugin_note_fault(runtime);
    runtime = restart(state);
    ASSERT_FAILS(PLUGIN_ERROR_CONFLICT,
                 plugin_load_source(runtime, "add", test_adder("add", 1), NULL, ERROR),
                 "held back");
    plugin_note_fault(runtime);
    runtime = restart(state);
    ASSERT_OK(plugin_rollback_to(runtime, "add", 1, ERROR));
    ASSERT_EQUAL(test_apply(runtime, "add", 0), 1);
    g_autoptr(plugin_report) report = plugin_inspect(runtime);
    assert_int_equal(report->problem_count, 0);
}

static size_t count_problems(plugin_runtime *runtime) {
    g_autoptr(plugin_report) report = plugin_inspect(runtime);
    return report->problem_count;
}

static void a_held_binding_and_value_go_with_their_plugin(void **state) {
    plugin_runtime *runtime = restart(state);
    test_load_adder(runtime, "add", 1);
    ASSERT_OK(plugin_load_source(runtime, "scale", GAIN, NULL, ERROR));
    ASSERT_OK(plugin_declare_slot(runtime, "rule", "add", &(plugin_slot){0}, ERROR));
    ASSERT_OK(plugin_declare_slot(runtime, "rule", "scale", &(plugin_slot){0}, ERROR));
    ASSERT_OK(commit_value(runtime, "gain", "5"));
    plugin_note_fault(runtime);
    plugin_note_fault(restart(state));
    restart(state);
    runtime = restart(state);
    ASSERT_OK(plugin_declare_slot(runtime, "rule", "scale", &(plugin_slot){0}, ERROR));
    ASSERT_EQUAL(test_apply(runtime, "rule", 10), 11);
    ASSERT_EQUAL(test_number(runtime, "gain"), 1);
    assert_int_equal(count_problems(runtime), 2);
    ASSERT_OK(plugin_unload(runtime, "scale", ERROR));
    assert_int_equal(count_problems(runtime), 0);
}

// The program makes the same calls at each start, and faults whenever "rule" gives 3.
static void expect_faults_to_end(void **state, void (*start)(plugin_runtime *), int faults) {
    for (int run = 0; run < 4; run++) {
        plugin_runtime *runtime = restart(state);
        start(runtime);
        if (test_apply(runtime, "rule", 0) == 3) {
            plugin_note_fault(runtime);
            faults--;
        }
    }
    assert_int_equal(faults, 0);
}

static void load_in_turn(plugin_runtime *runtime) {
    for (int amount = 1; amount <= 3; amount++)
        test_load_adder(runtime, "add", amount);
    ASSERT_OK(plugin_declare_slot(runtime, "rule", "add", &(plugin_slot){0}, ERROR));
}

static void bind_in_turn(plugin_runtime *runtime) {
    test_load_adder(runtime, "add", 1);
    test_load_adder(runtime, "bad", 3);
    ASSERT_OK(plugin_declare_slot(runtime, "rule", "add", &(plugin_slot){0}, ERROR));
    ASSERT_OK(plugin_declare_slot(runtime, "rule", "bad", &(plugin_slot){0}, ERROR));
}

static void several_loads_at_each_start_make_no_loop(void **state) {
    expect_faults_to_end(state, load_in_turn, 1);
}

static void several_binds_at_each_start_make_no_loop(void **state) {
    expect_faults_to_end(state, bind_in_turn, 1);
}

static void a_held_instance_is_released_with_its_parameters(void **state) {
    plugin_runtime *runtime = restart(state);
    ASSERT_OK(plugin_load(runtime, test_source_path("plugins", "leaky_relu.cu"), NULL, ERROR));
    ASSERT_OK(plugin_instantiate(runtime, "half", "leaky_relu", PLUGIN_PAIRS({"slope", "0.5"}),
                                 &(plugin_slot){0}, ERROR));
    plugin_note_fault(runtime);
    restart(state);
    assert_int_equal(plugin_find(runtime = restart(state), "half"), 0);
    ASSERT_OK(plugin_release(runtime, "half", ERROR));
    ASSERT_EQUAL(test_apply(runtime, "half", -4), -2);
    assert_int_equal(count_problems(runtime), 0);
}

static void a_hold_needs_no_room_on_the_disk(void **state) {
    plugin_runtime *runtime = restart(state);
    test_load_adder(runtime, "add", 1);
    test_load_adder(runtime, "add", 2);
    g_autofree char *padding =
        g_strnfill(1 << 20, '0'); // the limit is for the compilers' files too
    ASSERT_OK(plugin_load_source(runtime, "scale", GAIN, NULL, ERROR));
    ASSERT_OK(commit_value(runtime, "gain", padding));
    ASSERT_EVENTUALLY(!strstr(test_read(*state, test_path(*state, "state/journal")), " {}\n"));
    plugin_note_fault(runtime);

    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &limit), 0);
    assert_true(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){journal_size(state), limit.rlim_max}),
                     0);
    runtime = restart(state);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
    assert_int_equal(test_count_events(*state, PLUGIN_EVENT_WARNING, "cannot be written yet"), 1);
    ASSERT_EQUAL(test_apply(runtime, "add", 0), 1);
    ASSERT_OK(commit_value(runtime, "gain", "2"));
    ASSERT_EQUAL(test_apply(runtime = restart(state), "add", 0), 1);
    assert_int_equal(count_problems(runtime), 1);
}

static void what_cannot_be_restored_is_named_and_kept(void **state) {
    const char *header = test_write(*state, "amount.h", "#define AMOUNT 2\n");
    g_autofree char *source =
        g_strdup_printf("#include \"%s\"\n__device__ float gain = 1;\n"
                        "__device__ float f(float x) { return AMOUNT * gain; }\n",
                        header);
    plugin_runtime *runtime = restart(state);
    ASSERT_OK(plugin_load_source(runtime, "f", source, NULL, ERROR));
    ASSERT_OK(plugin_declare_slot(runtime, "rule", "f", &(plugin_slot){0}, ERROR));
    ASSERT_OK(commit_value(runtime, "gain", "5"));

    test_write(*state, "amount.h", "#define AMOUNT 3\n");
    test_load_adder(runtime = restart(state), "add", 1);
    assert_int_equal(test_count_events(*state, PLUGIN_EVENT_ERROR, "of 'f' is not restored"), 1);
    assert_int_equal(plugin_find(runtime, "f"), 0);
    runtime = restart(state);
    test_write(*state, "amount.h", "#define AMOUNT 2\n");
    ASSERT_OK(plugin_release(runtime, "f", ERROR));
    ASSERT_EQUAL(test_apply(runtime, "rule", 0), 10);
}

static void a_restart_lets_a_layout_change(void **state) {
    const char *path =
        test_write(*state, "live/f.cu",
                   "#include \"cell.h\"\n__device__ float f(cell c) { return c.a; }\n"
                   "PLUGIN_EXPORT(float(cell), f);\n");
    test_write(*state, "live/cell.h", "struct cell { float a; };\n");
    ASSERT_OK(plugin_watch(restart(state), path, NULL, ERROR));
    restart(state);
    test_write(*state, "live/cell.h", "struct cell { float b, a; };\n");
    ASSERT_OK(plugin_watch(test_runtime(state), path, NULL, ERROR));
    assert_int_equal(test_count_events(*state, PLUGIN_EVENT_LOADED, "loaded f version 2"), 1);
}

static void a_plugin_may_have_moved(void **state) {
    ASSERT_OK(plugin_load(restart(state), test_write(*state, "old/scale.cu", GAIN), NULL, ERROR));
    ASSERT_OK(commit_value(test_runtime(state), "gain", "5"));
    ASSERT_OK(plugin_load(restart(state), test_write(*state, "new/scale.cu", GAIN), NULL, ERROR));
    ASSERT_EQUAL(test_apply(test_runtime(state), "scale", 1), 5);
    ASSERT_FAILS(PLUGIN_ERROR_CONFLICT,
                 plugin_load(test_runtime(state), test_path(*state, "old/scale.cu"), NULL, ERROR),
                 "is taken");
}

static void the_size_is_bounded(void **state) {
    enum { LIMIT = 8192 };
    plugin_runtime *runtime = restart_within(state, LIMIT);
    ASSERT_OK(plugin_load_source(runtime, "scale", GAIN, NULL, ERROR));
    for (int i = 0; i <= 200; i++) {
        g_autofree char *text = g_strdup_printf("%d", i);
        ASSERT_OK(commit_value(runtime, "gain", text));
        assert_true(journal_size(state) <= LIMIT);
    }
    g_autofree char *large = g_strnfill(LIMIT, '0');
    ASSERT_FAILS(PLUGIN_ERROR_LIMIT, commit_value(runtime, "gain", large), "the limit is 8192");
    ASSERT_EQUAL(test_number(runtime, "gain"), 200);

    runtime = restart_within(state, 1);
    ASSERT_EQUAL(test_number(runtime, "gain"), 200);
    ASSERT_OK(plugin_unload(runtime, "scale", ERROR));
    test_load_adder(restart_within(state, journal_size(state)), "add", 1);
    assert_null(strstr(test_read(*state, test_path(*state, "state/journal")), "gain"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_WITHOUT_RUNTIME(rebinds_and_values_wait_for_no_disk_and_are_kept_later),
        TEST_WITHOUT_RUNTIME(the_same_start_does_not_undo_what_came_from_outside),
        TEST_WITHOUT_RUNTIME(a_program_cannot_load_what_is_held_back),
        TEST_WITHOUT_RUNTIME(a_held_binding_and_value_go_with_their_plugin),
        TEST_WITHOUT_RUNTIME(several_loads_at_each_start_make_no_loop),
        TEST_WITHOUT_RUNTIME(several_binds_at_each_start_make_no_loop),
        TEST_WITHOUT_RUNTIME(a_held_instance_is_released_with_its_parameters),
        TEST_WITHOUT_RUNTIME(a_hold_needs_no_room_on_the_disk),
        TEST_WITHOUT_RUNTIME(what_cannot_be_restored_is_named_and_kept),
        TEST_WITHOUT_RUNTIME(a_restart_lets_a_layout_change),
        TEST_WITHOUT_RUNTIME(a_plugin_may_have_moved),
        TEST_WITHOUT_RUNTIME(the_size_is_bounded),
    };
    return RUN_TESTS(tests);
}
