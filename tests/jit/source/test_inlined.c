// Inlining compiles a plugin a second time, another way. No file's value may change by it.
// usage: test_inlined [SHARE SHARES], to take only one share of the files, counted from 0
#include "cases.h"

#include <string.h>

static const char dispatcher[] = "#include <gpuplug/device.cuh>\n"
                                 "PLUGIN_SLOT(f, float(float));\n"
                                 "PLUGIN_SLOT(g, float(float));\n"
                                 "__global__ void call_f(float *x) { *x = f(*x); }\n"
                                 "__global__ void call_g(float *x) { *x = g(*x); }\n";

static guint64 share, shares = 1;

static gboolean on_gpu(void) {
    return test_device() == PLUGIN_DEVICE_GPU;
}

static plugin_transaction *begin_with_dispatcher(test_fixture *fixture) {
    test_start(fixture, &(plugin_runtime_options){.device = on_gpu() ? PLUGIN_DEVICE_GPU
                                                                     : PLUGIN_DEVICE_NONE});
    plugin_transaction *transaction = plugin_transaction_new(fixture->runtime);
    ASSERT_OK(plugin_transaction_load_dispatcher(transaction, "callers", dispatcher, NULL, ERROR));
    return transaction;
}

static void promote(plugin_runtime *runtime, const char *slot, const source_case *item) {
    ASSERT_OK(plugin_declare_slot(runtime, slot, item->slot, NULL, ERROR));
    ASSERT_OK(plugin_inline(runtime, slot, true, ERROR));
    ASSERT_OK(plugin_wait_inlined(runtime, ERROR));
}

// A slot that is not inlined must have a reason, which this prints.
static gboolean is_inlined(plugin_runtime *runtime, const char *slot) {
    plugin_slot_list *list = NULL;
    ASSERT_OK(plugin_list(runtime, NULL, &list, ERROR));
    size_t at = 0;
    while (at < list->count && strcmp(list->slots[at]->name, slot) != 0)
        at++;
    assert_true(at < list->count);
    const plugin_slot_info *info = list->slots[at];
    const gboolean inlined = info->form == PLUGIN_FORM_INLINED;
    if (!inlined) {
        print_message("%s stays on the table: %s\n", info->target, info->reason);
        assert_int_equal(info->form, PLUGIN_FORM_TABLE);
        assert_true(info->reason && *info->reason);
    }
    plugin_slot_list_free(list);
    return inlined;
}

static float launch(plugin_runtime *runtime, const char *name) {
    plugin_kernel *kernel = NULL;
    ASSERT_OK(plugin_kernel_get(runtime, name, &kernel, ERROR));
    float x = 2;
    float *value = test_upload(runtime, &x, sizeof x);
    ASSERT_OK(plugin_launch(kernel, PLUGIN_OPTIONS(plugin_launch_config, .grid = {1}, .block = {1}),
                            (void *[]){&value}, ERROR));
    test_download(runtime, &x, value, sizeof x);
    plugin_free(runtime, value);
    return x;
}

// Without a GPU, one file of each kind is enough to show that they compile and link this way.
static gboolean is_chosen(const source_case *item) {
    const char *const *few =
        PLUGIN_STRINGS("enc_bom", "global_qualifier", "host_iostream", "inc_nested",
                       "name_extern_c", "name_namespace", "no_include_heavy", "overload_builtin",
                       "std_cmath", "packed_trailing", "unmarked_and_packed");
    return item->has_value && (guint64)(item - source_cases()) % shares == share &&
           (on_gpu() || g_strv_contains(few, item->name));
}

static plugin_runtime *load_chosen(test_fixture *fixture) {
    plugin_transaction *transaction = begin_with_dispatcher(fixture);
    for (const source_case *item = source_cases(); item->name; item++) {
        if (is_chosen(item))
            source_case_add(item, transaction);
    }
    ASSERT_OK(plugin_transaction_commit(transaction, ERROR));
    return fixture->runtime;
}

static void every_file_is_right_in_whichever_form_runs(void **state) {
    test_fixture *fixture = *state;
    load_chosen(fixture);
    const char *const *plain = PLUGIN_STRINGS(
        "enc_bom", "inc_nested", "name_namespace", "std_cmath", "packed_trailing",
        "unmarked_and_packed", "overload_builtin", "global_qualifier", "name_extern_c");
    unsigned wrong = 0, missed = 0;
    for (const source_case *item = source_cases(); item->name; item++) {
        if (!is_chosen(item))
            continue;
        promote(fixture->runtime, "f", item);
        missed += !is_inlined(fixture->runtime, "f") && g_strv_contains(plain, item->name);
        if (on_gpu())
            wrong += !source_case_agrees(item, launch(fixture->runtime, "call_f"));
    }
    assert_int_equal(wrong, 0);
    assert_int_equal(missed, 0);
}

static bool count_as_launched(plugin_work *work, void *kernel) {
    plugin_work_launch_function(work, kernel);
    return false;
}

// Some files count their calls, so the kernel runs only once for each.
static void every_file_is_right_in_a_specialised_kernel(void **state) {
    if (!on_gpu())
        skip();
    plugin_runtime *runtime = load_chosen(*state);
    ASSERT_OK(plugin_auto_inline(runtime, true, ERROR));
    ASSERT_OK(
        plugin_submit(runtime, NULL, count_as_launched, test_kernel(runtime, "call_f"), ERROR));
    unsigned wrong = 0, specialised = 0;
    for (const source_case *item = source_cases(); item->name; item++) {
        if (!is_chosen(item))
            continue;
        ASSERT_OK(plugin_declare_slot(runtime, "f", item->slot, NULL, ERROR));
        ASSERT_OK(plugin_wait_inlined(runtime, ERROR));
        specialised += is_inlined(runtime, "f");
        wrong += !source_case_agrees(item, launch(runtime, "call_f"));
    }
    assert_int_equal(wrong, 0);
    assert_int_not_equal(specialised, 0);
}

static void inlined_plugins_keep_their_own_helpers(void **state) {
    test_fixture *fixture = *state;
    const source_case *a = source_case_named("dup_inline_a");
    const source_case *b = source_case_named("dup_inline_b");
    plugin_transaction *transaction = begin_with_dispatcher(fixture);
    source_case_add(a, transaction);
    source_case_add(b, transaction);
    ASSERT_OK(plugin_transaction_commit(transaction, ERROR));
    promote(fixture->runtime, "f", a);
    promote(fixture->runtime, "g", b);
    assert_true(is_inlined(fixture->runtime, "f"));
    assert_true(is_inlined(fixture->runtime, "g"));
    if (on_gpu()) {
        assert_true(source_case_agrees(a, launch(fixture->runtime, "call_f")));
        assert_true(source_case_agrees(b, launch(fixture->runtime, "call_g")));
    }
}

int main(int argc, char **argv) {
    test_begin();
    if (argc == 3 && !(g_ascii_string_to_unsigned(argv[2], 10, 1, 64, &shares, NULL) &&
                       g_ascii_string_to_unsigned(argv[1], 10, 0, shares - 1, &share, NULL)))
        return 2;
    const struct CMUnitTest shared[] = {
        TEST_WITHOUT_RUNTIME(every_file_is_right_in_whichever_form_runs),
        TEST_WITHOUT_RUNTIME(every_file_is_right_in_a_specialised_kernel),
    };
    const struct CMUnitTest once[] = {
        TEST_WITHOUT_RUNTIME(inlined_plugins_keep_their_own_helpers),
    };
    const int failed = cmocka_run_group_tests(shared, NULL, NULL);
    return failed + (share == 0 ? cmocka_run_group_tests(once, NULL, NULL) : 0);
}
