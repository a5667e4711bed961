// Operations on arrays while their functions are edited, rebound and set.
#include "views.h"

#include <stdatomic.h>

enum { COUNT = 3000, THREADS = 4 };

static plugin_status load_scale(plugin_transaction *transaction, int factor) {
    g_autofree char *source =
        g_strdup_printf("struct Shift { int by = 0; };\n"
                        "PLUGIN_PARAMETERS(Shift, by);\n"
                        "__device__ int scale(const Shift &shift, plugin_index) {\n"
                        "    return %d + shift.by;\n}\n",
                        factor);
    return plugin_transaction_load(transaction, "scale", source,
                                   LOAD_OPTIONS(.interface = "int(plugin_index)"), ERROR);
}

// Returns whether it was left pending.
static bool submit_scale(plugin_runtime *runtime, int factor) {
    plugin_transaction *transaction = plugin_transaction_new(runtime);
    bool pending = false;
    CHECK_OK(load_scale(transaction, factor));
    CHECK_OK(plugin_transaction_submit(transaction, &pending, ERROR));
    return pending;
}

// The one value that the function gives every element, or -1.
static int fill(plugin_runtime *runtime, plugin_slot slot) {
    int found[COUNT] = {-1};
    plugin_array out = {NULL, plugin_array_device_of(runtime), 1, TYPE(INT, 32), &(int64_t){COUNT}};
    if (CHECK_OK(plugin_allocate(runtime, sizeof found, &out.data, ERROR)) &&
        CHECK_OK(plugin_array_map(runtime, slot, NULL, 0, &out, 1, NULL, ERROR)) &&
        CHECK_OK(plugin_copy(runtime, found, out.data, sizeof found, NULL, ERROR)))
        CHECK_OK(plugin_wait(runtime, NULL, ERROR));
    plugin_free(runtime, out.data);
    for (int i = 1; i < COUNT; i++) {
        if (found[i] != *found)
            return -1;
    }
    return *found;
}

// Through the table, and then inlined.
static void expect_in_both_forms(plugin_runtime *runtime, plugin_slot slot, int expected) {
    assert_int_equal(fill(runtime, slot), expected);
    ASSERT_OK(plugin_wait_inlined(runtime, ERROR));
    assert_int_equal(fill(runtime, slot), expected);
    ASSERT_CHECKS_PASSED();
}

static void a_map_follows_edits_values_and_rebinds(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    submit_scale(runtime, 100);
    const plugin_slot scale = test_slot(runtime, "scale");
    expect_in_both_forms(runtime, scale, 100);
    submit_scale(runtime, 200);
    expect_in_both_forms(runtime, scale, 200);
    ASSERT_OK(plugin_set(runtime, "scale.by", "3", NULL, ERROR));
    expect_in_both_forms(runtime, scale, 203);

    plugin_slot instance = 0;
    plugin_slot named = 0;
    ASSERT_OK(
        plugin_instantiate(runtime, "more", "scale", PLUGIN_PAIRS({"by", "50"}), &instance, ERROR));
    ASSERT_OK(plugin_declare_slot(runtime, "rule", "scale", &named, ERROR));
    expect_in_both_forms(runtime, named, 203);
    ASSERT_OK(plugin_bind(runtime, named, instance, NULL, ERROR));
    expect_in_both_forms(runtime, named, 250);
}

static void an_empty_slot_gives_zeros_and_an_error(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    submit_scale(runtime, 100);
    plugin_slot named = 0;
    ASSERT_OK(plugin_declare_slot(runtime, "rule", "scale", &named, ERROR));
    ASSERT_OK(plugin_bind(runtime, named, 0, NULL, ERROR));
    g_autoptr(view) out = view_new(runtime, TYPE(INT, 32), (layout){1, {COUNT}});
    ASSERT_OK(plugin_array_map(runtime, named, NULL, 0, &out->array, 1, NULL, ERROR));
    ASSERT_FAILS(PLUGIN_ERROR_CALL, plugin_wait(runtime, NULL, ERROR), "'rule'");
    for (int i = 0; i < COUNT; i++)
        AT(int, out, &out->layout, i) = 0;
    view_check(out, 0);
}

static void a_first_call_leaves_a_pending_change_pending(void **state) {
    test_start(*state, PLUGIN_OPTIONS(plugin_runtime_options, .manual_commit = true));
    plugin_runtime *runtime = test_runtime(state);
    assert_true(submit_scale(runtime, 100));
    ASSERT_OK(plugin_commit_pending(runtime, NULL, ERROR));
    assert_true(submit_scale(runtime, 200));
    const plugin_slot scale = test_slot(runtime, "scale");
    assert_int_equal(fill(runtime, scale), 100);
    bool committed = false;
    ASSERT_EVENTUALLY(CHECK_OK(plugin_commit_pending(runtime, &committed, ERROR)) && committed);
    assert_int_equal(fill(runtime, scale), 200);
    ASSERT_CHECKS_PASSED();
}

typedef struct race {
    plugin_runtime *runtime;
    plugin_slot slot;
    atomic_bool over;
} race;

static void *keep_filling(void *data) {
    race *r = data;
    int latest = 1;
    for (bool last = false; !last; g_usleep(200)) {
        last = r->over;
        const int found = fill(r->runtime, r->slot);
        if (!CHECK(found >= latest, "version %d came after %d", found, latest))
            break;
        latest = found;
    }
    return GINT_TO_POINTER(latest);
}

static void threads_race_to_the_first_call_and_each_sees_one_version(void **state) {
    enum { VERSIONS = 4 };
    race r = {test_runtime(state)};
    submit_scale(r.runtime, 1);
    r.slot = test_slot(r.runtime, "scale");
    GThread *threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        threads[i] = g_thread_new("filler", keep_filling, &r);
    for (int version = 2; version <= VERSIONS; version++)
        submit_scale(r.runtime, version);
    r.over = true;
    for (int i = 0; i < THREADS; i++)
        CHECK(GPOINTER_TO_INT(g_thread_join(threads[i])) == VERSIONS, "it missed the last version");
    ASSERT_CHECKS_PASSED();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_map_follows_edits_values_and_rebinds),
        TEST(an_empty_slot_gives_zeros_and_an_error),
        TEST(a_first_call_leaves_a_pending_change_pending),
        TEST(threads_race_to_the_first_call_and_each_sees_one_version),
    };
    return RUN_TESTS(tests);
}
