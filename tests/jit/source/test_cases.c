// Every listed plugin file gives its value, or is refused in the right words.
#include "cases.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static gboolean must_run(const source_case *item) {
    return item->has_value && (!item->gpu_only || test_device() == PLUGIN_DEVICE_GPU);
}

// Applies the case's function to 2, leaving any error in test_error.
static plugin_status try_apply(const source_case *item, plugin_runtime *runtime, float *result) {
    float *value = test_upload(runtime, &(float){2}, sizeof *value);
    plugin_status status =
        plugin_map(runtime, plugin_find(runtime, item->slot), value, value, 1, NULL, ERROR);
    if (status == PLUGIN_OK)
        status = plugin_wait(runtime, NULL, ERROR);
    if (status == PLUGIN_OK)
        test_download(runtime, result, value, sizeof *value);
    plugin_free(runtime, value);
    return status;
}

// They share one module, so the pairs that use the same names meet here too.
static void all_give_their_values_together(void **state) {
    const test_fixture *fixture = *state;
    plugin_transaction *transaction = plugin_transaction_new(fixture->runtime);
    for (const source_case *item = source_cases(); item->name; item++) {
        if (must_run(item))
            source_case_add(item, transaction);
    }
    ASSERT_OK(plugin_transaction_commit(transaction, ERROR));

    unsigned wrong = 0;
    for (const source_case *item = source_cases(); item->name; item++) {
        if (must_run(item))
            wrong += !source_case_agrees(item, test_apply(fixture->runtime, item->slot, 2));
    }
    assert_int_equal(wrong, 0);
}

static void those_for_a_gpu_compile_and_link_without_one(void **state) {
    test_fixture *fixture = *state;
    test_start(fixture, &(plugin_runtime_options){.device = PLUGIN_DEVICE_NONE});
    plugin_transaction *transaction = plugin_transaction_new(fixture->runtime);
    for (const source_case *item = source_cases(); item->name; item++) {
        if (item->gpu_only)
            source_case_add(item, transaction);
    }
    ASSERT_OK(plugin_transaction_commit(transaction, ERROR));
    for (const source_case *item = source_cases(); item->name; item++) {
        if (item->gpu_only)
            assert_int_not_equal(plugin_find(fixture->runtime, item->slot), 0);
    }
}

static plugin_status try_on_twin(test_fixture *fixture, const source_case *item, float *result) {
    test_start(fixture, &(plugin_runtime_options){.device = PLUGIN_DEVICE_CPU});
    const plugin_status status = source_case_load(item, fixture->runtime);
    return status == PLUGIN_OK ? try_apply(item, fixture->runtime, result) : status;
}

static void the_twin_is_right_or_refuses(void **state) {
    for (const source_case *item = source_cases(); item->name; item++) {
        if (!item->gpu_only || !item->has_value)
            continue;
        float result = 0;
        const plugin_status status = try_on_twin(*state, item, &result);
        if (status == PLUGIN_OK)
            assert_true(source_case_agrees(item, result));
        else
            ASSERT_FAILS(PLUGIN_ERROR_UNSUPPORTED, status, item->name);
    }
}

static void the_twin_emulates_nothing(void **state) {
    const plugin_pair reasons[] = {{"uses_shared", "shared memory"},
                                   {"uses_warp", "__activemask"},
                                   {"module_shared", "shared memory"}};
    for (size_t i = 0; i < G_N_ELEMENTS(reasons); i++) {
        const source_case *item = source_case_named(reasons[i].name);
        ASSERT_FAILS(PLUGIN_ERROR_UNSUPPORTED, try_on_twin(*state, item, &(float){0}),
                     reasons[i].value);
    }
}

static void the_rest_are_refused_with_the_cause(void **state) {
    const test_fixture *fixture = *state;
    for (const source_case *item = source_cases(); item->name; item++) {
        if (!item->has_value && item != source_case_named("sticky_assert"))
            test_expect(source_case_load(item, fixture->runtime), PLUGIN_ERROR_SOURCE,
                        (const char *const *)item->mentions, item->path, __FILE__, __LINE__);
    }
}

static void a_pointer_in_an_initialiser_survives_another_load(void **state) {
    const test_fixture *fixture = *state;
    const source_case *item = source_case_named("pointer_initialiser");
    ASSERT_OK(source_case_load(item, fixture->runtime));
    ASSERT_OK(source_case_load(source_case_named("dup_a"), fixture->runtime));
    assert_true(source_case_agrees(item, test_apply(fixture->runtime, item->slot, 2)));
}

static const char *copy_input(test_fixture *fixture, const char *from, const char *to) {
    g_autofree char *directory = g_path_get_dirname(source_case_named("stale_header")->path);
    g_autofree char *path = g_build_filename(directory, from, NULL);
    return test_write(fixture, to, test_read(fixture, path));
}

static void an_edited_header_is_read_again(void **state) {
    test_fixture *fixture = *state;
    source_case item = *source_case_named("stale_header");
    item.path = copy_input(fixture, "stale_header.cu", "stale_header.cu");
    const char *const headers[] = {"stale_header.h", "stale_header.h.edited", "stale_header.h"};
    const float values[] = {57, 59, 57};
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++) {
        copy_input(fixture, headers[i], "stale_header.h");
        ASSERT_OK(source_case_load(&item, fixture->runtime));
        ASSERT_EQUAL(test_apply(fixture->runtime, item.slot, 2), values[i]);
    }
}

static void the_libraries_were_tried(G_GNUC_UNUSED void **state) {
    if (source_cases_left_out())
        skip();
    assert_non_null(source_case_named("eigen_dot"));
}

static void recursion_gets_a_warning(void **state) {
    test_fixture *fixture = *state;
    ASSERT_OK(source_case_load(source_case_named("stack_recursion"), fixture->runtime));
    assert_int_not_equal(test_count_events(fixture, PLUGIN_EVENT_WARNING, "recurs"), 0);
}

// Nothing on the device works after this, and on the CPU the process ends.
static int fail_assertion(void) {
    plugin_runtime *runtime = NULL;
    ASSERT_OK(plugin_runtime_create(PLUGIN_OPTIONS(plugin_runtime_options, .device = test_device()),
                                    &runtime, ERROR));
    const source_case *item = source_case_named("sticky_assert");
    ASSERT_OK(source_case_load(item, runtime));
    const plugin_status status = try_apply(item, runtime, &(float){0});
    g_printerr("%s: %s\n", plugin_status_name(status), plugin_error_message(test_error));
    return status;
}

static void a_failed_assertion_is_reported(G_GNUC_UNUSED void **state) {
    const char *command[] = {"/proc/self/exe", "--fail-assertion", NULL};
    g_autofree char *said = NULL;
    int status = 0;
    assert_true(g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_DEFAULT, NULL, NULL, NULL, &said,
                             &status, NULL));
    ASSERT_CONTAINS(said, "sticky_assert.cu:6");
    ASSERT_CONTAINS(said, "x <= 1.0f");
    if (test_device() == PLUGIN_DEVICE_GPU) {
        print_message("%s", said);
        assert_true(WIFEXITED(status) && WEXITSTATUS(status) == PLUGIN_ERROR_FAULT);
        ASSERT_CONTAINS(strstr(said, "fault: "), "assert");
    } else {
        assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
    }
}

int main(int argc, char **argv) {
    test_begin();
    if (argc == 2 && strcmp(argv[1], "--fail-assertion") == 0)
        _exit(fail_assertion());
    const struct CMUnitTest anywhere[] = {
        TEST(all_give_their_values_together),
        TEST(the_rest_are_refused_with_the_cause),
        TEST(a_pointer_in_an_initialiser_survives_another_load),
        TEST(an_edited_header_is_read_again),
        TEST(recursion_gets_a_warning),
        cmocka_unit_test(the_libraries_were_tried),
        cmocka_unit_test(a_failed_assertion_is_reported),
    };
    const struct CMUnitTest without_gpu[] = {
        TEST_WITHOUT_RUNTIME(those_for_a_gpu_compile_and_link_without_one),
        TEST_WITHOUT_RUNTIME(the_twin_is_right_or_refuses),
        TEST_WITHOUT_RUNTIME(the_twin_emulates_nothing),
    };
    int failed = cmocka_run_group_tests(anywhere, NULL, NULL);
    if (test_device() == PLUGIN_DEVICE_CPU)
        failed += cmocka_run_group_tests(without_gpu, NULL, NULL);
    return failed;
}
