// Option structs from programs that were built against an older or a newer header. The one for
// launches needs a driver, and is in tests/jit/faults/manners.c.
#include "growth.h"
#include "inputs.h"

// The first `size` bytes of `options` and no more, so that a sanitizer sees a read past them.
static void *shortened(const void *options, size_t size) {
    size_t *copy = g_memdup2(options, size);
    *copy = size;
    return copy;
}

static void fields_past_a_shorter_struct_have_their_defaults(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    plugin_load_options options = {.size = offsetof(plugin_load_options, include_paths),
                                   .defines = PLUGIN_PAIRS({"VERSION", "2"}),
                                   .standard = "not read",
                                   .variables = PLUGIN_PAIRS({"calls", "40"})};
    ASSERT_OK(plugin_load(runtime, test_input("counter.cu"), &options, ERROR));
    ASSERT_EQUAL(test_apply(runtime, "counter", 0), 2001);

    g_autofree plugin_load_options *cut = shortened(&options, options.size);
    ASSERT_OK(plugin_load(runtime, test_input("counter.cu"), cut, ERROR));
    g_autofree plugin_interface_options *interface =
        shortened(&(plugin_interface_options){.signature = "float(float)"},
                  offsetof(plugin_interface_options, header));
    ASSERT_OK(plugin_declare_interface(runtime, "rule", interface, ERROR));
    g_autoptr(plugin_slot_list) list = test_list(runtime, "rule");
    assert_int_equal(list->count, 1);
}

static void a_runtime_takes_shorter_options_and_limits(void **state) {
    g_autofree plugin_limits *limits =
        shortened(&(plugin_limits){.source_bytes = 100}, offsetof(plugin_limits, object_bytes));
    g_autofree plugin_runtime_options *options =
        shortened(&(plugin_runtime_options){.device = test_device(), .limits = limits},
                  offsetof(plugin_runtime_options, on_event));
    test_fixture *fixture = *state;
    ASSERT_OK(plugin_runtime_create(options, &fixture->runtime, ERROR));
    test_load_adder(fixture->runtime, "f", 1);
    ASSERT_FAILS(PLUGIN_ERROR_LIMIT,
                 plugin_load(fixture->runtime, test_input("types.cu"), NULL, ERROR), "types.cu");
}

static void a_longer_struct_must_end_in_zeros(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    struct {
        plugin_load_options known;
        uint64_t future[2];
    } load = {.known.size = sizeof load};
    ASSERT_OK(plugin_load_source(runtime, "f", test_adder("f", 1), &load.known, ERROR));
    load.future[1] = 1;
    ASSERT_FAILS(PLUGIN_ERROR_UNSUPPORTED,
                 plugin_load_source(runtime, "f", test_adder("f", 2), &load.known, ERROR),
                 "plugin_load_options");
    ASSERT_EQUAL(test_apply(runtime, "f", 0), 1);

    struct {
        plugin_runtime_options known;
        uint64_t future;
    } create = {{.size = sizeof create, .device = test_device()}, 1};
    ASSERT_FAILS(PLUGIN_ERROR_UNSUPPORTED, plugin_runtime_create(&create.known, &runtime, ERROR),
                 "plugin_runtime_options");
}

static void a_forgotten_size_is_refused(void **state) {
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT,
                 plugin_load_source(test_runtime(state), "f", test_adder("f", 1),
                                    &(plugin_load_options){.fast_math = true}, ERROR),
                 "size");
}

static void options_are_copied(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    char version[] = "1";
    plugin_transaction *transaction = plugin_transaction_new(runtime);
    ASSERT_OK(plugin_transaction_load(transaction, test_input("counter.cu"), NULL,
                                      LOAD_OPTIONS(.defines = PLUGIN_PAIRS({"VERSION", version})),
                                      ERROR));
    version[0] = '2';
    ASSERT_OK(plugin_transaction_commit(transaction, ERROR));
    ASSERT_EQUAL(test_apply(runtime, "counter", 0), 1001);
}

static plugin_status create(void *device, const void *options) {
    g_autoptr(plugin_runtime) runtime = NULL;
    const plugin_status status = plugin_runtime_create(options, &runtime, ERROR);
    if (status == PLUGIN_OK)
        assert_int_equal(plugin_runtime_device(runtime), *(const plugin_device *)device);
    return status;
}

static void runtime_options_can_grow(G_GNUC_UNUSED void **state) {
    plugin_device device = test_device();
    test_expect_growth(create, &device, PLUGIN_OPTIONS(plugin_runtime_options, .device = device),
                       offsetof(plugin_runtime_options, context), "plugin_runtime_options");
}

static plugin_status create_with_limits(void *device, const void *limits) {
    return create(
        device, PLUGIN_OPTIONS(plugin_runtime_options, .device = test_device(), .limits = limits));
}

static void limits_can_grow(G_GNUC_UNUSED void **state) {
    test_expect_growth(create_with_limits, &(plugin_device){test_device()},
                       PLUGIN_OPTIONS(plugin_limits, .workers = 1), sizeof(size_t),
                       "plugin_limits");
}

static plugin_status load_counter(void *runtime, const void *options) {
    return plugin_load(runtime, test_input("counter.cu"), options, ERROR);
}

static plugin_status load_counter_by_path(void *runtime, const void *options) {
    g_autoptr(plugin_transaction) transaction = plugin_transaction_new(runtime);
    const plugin_status status =
        plugin_transaction_load_path(transaction, test_input("counter.cu"), options, ERROR);
    return status == PLUGIN_OK ? plugin_transaction_commit(g_steal_pointer(&transaction), ERROR)
                               : status;
}

static plugin_status watch_counter(void *fixture, const void *options) {
    test_start(fixture, NULL);
    return plugin_watch(test_runtime(&fixture), test_input("counter.cu"), options, ERROR);
}

static plugin_status watch_counter_with(void *fixture, const void *load) {
    return watch_counter(fixture, PLUGIN_OPTIONS(plugin_watch_options, .load = load));
}

// The counter does not compile without its macro, so each success shows that the field was read.
#define COUNTER_OPTIONS LOAD_OPTIONS(.defines = PLUGIN_PAIRS({"VERSION", "1"}))

static void load_options_can_grow(void **state) {
    const size_t needed = offsetof(plugin_load_options, include_paths);
    test_expect_growth(load_counter, test_runtime(state), COUNTER_OPTIONS, needed,
                       "plugin_load_options");
    test_expect_growth(load_counter_by_path, test_runtime(state), COUNTER_OPTIONS, needed,
                       "plugin_load_options");
    test_expect_growth(watch_counter_with, *state, COUNTER_OPTIONS, needed, "plugin_load_options");
}

static void watch_options_can_grow(void **state) {
    test_expect_growth(watch_counter, *state,
                       PLUGIN_OPTIONS(plugin_watch_options, .load = COUNTER_OPTIONS),
                       offsetof(plugin_watch_options, keep_removed), "plugin_watch_options");
}

static plugin_status declare_rule(void *runtime, const void *options) {
    return plugin_declare_interface(runtime, "rule", options, ERROR);
}

static void interface_options_can_grow(void **state) {
    test_expect_growth(declare_rule, test_runtime(state),
                       PLUGIN_OPTIONS(plugin_interface_options, .signature = "float(float)"),
                       offsetof(plugin_interface_options, header), "plugin_interface_options");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(fields_past_a_shorter_struct_have_their_defaults),
        TEST_WITHOUT_RUNTIME(a_runtime_takes_shorter_options_and_limits),
        TEST(a_longer_struct_must_end_in_zeros),
        TEST(a_forgotten_size_is_refused),
        TEST(options_are_copied),
        TEST_WITHOUT_RUNTIME(runtime_options_can_grow),
        TEST_WITHOUT_RUNTIME(limits_can_grow),
        TEST(load_options_can_grow),
        TEST(interface_options_can_grow),
        TEST_WITHOUT_RUNTIME(watch_options_can_grow),
    };
    return RUN_TESTS(tests);
}
