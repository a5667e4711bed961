// A transaction that brings no code loads nothing, parks nobody and keeps inlined code. Beside a
// persistent kernel that is not parked, a load would last until the kernel timed out.
#include "server.h"

static const char tuned[] = "struct Step { float size = 10; };\n"
                            "PLUGIN_PARAMETERS(Step, size);\n"
                            "__device__ float extra;\n"
                            "__constant__ float fixed;\n"
                            "__device__ float tuned(const Step &step, float x) {\n"
                            "    return x + step.size + *(volatile float *)&extra + fixed;\n"
                            "}\n";

static unsigned starts;

static void note_starts(int expected_answer) {
    assert_int_equal(server_ask(), expected_answer);
    starts = server.box->starts;
}

// Leaves the kernel adding 10.
static plugin_transaction *begin(void) {
    test_skip_under_sanitizer(); // it runs one kernel at a time
    ASSERT_OK(plugin_load_source(server.runtime, "tuned", tuned, NULL, ERROR));
    ASSERT_OK(plugin_declare_slot(server.runtime, "rule", "tuned", NULL, ERROR));
    note_starts(10);
    return plugin_transaction_new(server.runtime);
}

static void commit_undisturbed(plugin_transaction *change, int expected_answer) {
    ASSERT_OK(plugin_transaction_commit(change, ERROR));
    assert_int_equal(server_ask(), expected_answer);
    assert_int_equal(server.box->starts, starts);
    assert_false(server.box->timed_out);
}

static void a_variable_is_set(G_GNUC_UNUSED void **state) {
    plugin_transaction *change = begin();
    ASSERT_OK(plugin_transaction_set(change, "extra", "5", ERROR));
    commit_undisturbed(change, 15);
}

static void a_parameter_is_set(G_GNUC_UNUSED void **state) {
    plugin_transaction *change = begin();
    ASSERT_OK(plugin_transaction_set(change, "tuned.size", "20", ERROR));
    commit_undisturbed(change, 20);
}

static void a_slot_is_bound(G_GNUC_UNUSED void **state) {
    plugin_transaction *change = begin();
    ASSERT_OK(plugin_transaction_bind(change, "rule", "g", ERROR));
    commit_undisturbed(change, 2);
}

static void an_instance_is_made_and_bound(G_GNUC_UNUSED void **state) {
    plugin_transaction *change = begin();
    ASSERT_OK(plugin_transaction_instantiate(change, "large", "tuned", PLUGIN_PAIRS({"size", "30"}),
                                             ERROR));
    ASSERT_OK(plugin_transaction_bind(change, "rule", "large", ERROR));
    commit_undisturbed(change, 30);
}

static void declare_interface(plugin_transaction *change) {
    ASSERT_OK(plugin_transaction_declare_interface(
        change, "binary", PLUGIN_OPTIONS(plugin_interface_options, .signature = "int(int, int)"),
        ERROR));
}

static void an_interface_is_declared(G_GNUC_UNUSED void **state) {
    plugin_transaction *change = begin();
    declare_interface(change);
    commit_undisturbed(change, 10);
}

// What a running kernel sees of a write to constant memory is undefined.
static void a_constant_is_set_with_a_pause(G_GNUC_UNUSED void **state) {
    plugin_transaction *change = begin();
    ASSERT_OK(plugin_transaction_set(change, "fixed", "7", ERROR));
    ASSERT_OK(plugin_transaction_commit(change, ERROR));
    assert_int_equal(server_ask(), 17);
    assert_true(server.box->starts > starts);
}

static void other_slots_stay_inlined(void **state) {
    plugin_transaction_drop(begin());
    plugin_runtime *runtime = server.runtime;
    test_inline(runtime, "rule", "g");
    note_starts(2);

    plugin_transaction *change = plugin_transaction_new(runtime);
    ASSERT_OK(plugin_transaction_set(change, "extra", "5", ERROR));
    ASSERT_OK(plugin_transaction_instantiate(change, "copy", "tuned", NULL, ERROR));
    ASSERT_OK(plugin_transaction_bind(change, "other", "copy", ERROR));
    declare_interface(change);
    commit_undisturbed(change, 2);
    g_autoptr(plugin_slot_list) list = test_list(runtime, NULL);
    assert_int_equal(test_slot_info(list, "rule")->form, PLUGIN_FORM_INLINED);
    ASSERT_OK(plugin_wait_inlined(runtime, ERROR));
    test_await_events(*state, PLUGIN_EVENT_INLINED, "", 1);
    assert_int_equal(test_count_events(*state, PLUGIN_EVENT_INLINED, ""), 1);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        SERVER_TEST(a_variable_is_set),        SERVER_TEST(a_parameter_is_set),
        SERVER_TEST(a_slot_is_bound),          SERVER_TEST(an_instance_is_made_and_bound),
        SERVER_TEST(an_interface_is_declared), SERVER_TEST(a_constant_is_set_with_a_pause),
        SERVER_TEST(other_slots_stay_inlined),
    };
    return RUN_TESTS_PAST_FAULTS(tests, argc, argv);
}
