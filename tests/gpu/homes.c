// Variables stay where they are, and can be reached by address or in part.
#include "gpu.h"

static plugin_runtime *with_variables(void **state) {
    test_load_folder(test_runtime(state), "homes");
    return test_runtime(state);
}

static int *address_of(plugin_runtime *runtime, const char *name) {
    void *address = NULL;
    ASSERT_OK(plugin_variable_address(runtime, name, &address, NULL, ERROR));
    assert_non_null(address);
    return address;
}

static int peek(plugin_runtime *runtime, const int *address) {
    int value = 0;
    test_download(runtime, &value, address, sizeof value);
    return value;
}

static void write_cell(plugin_runtime *runtime, const char *name, size_t index, int value) {
    ASSERT_OK(
        plugin_write_at(runtime, name, index * sizeof value, &value, sizeof value, NULL, ERROR));
}

#define ASSERT_CELLS(runtime, name, ...)                                                           \
    do {                                                                                           \
        int found[4] = {0};                                                                        \
        ASSERT_OK(plugin_read(runtime, name, found, sizeof found, NULL, ERROR));                   \
        assert_memory_equal(found, ((const int[]){__VA_ARGS__}), sizeof found);                    \
    } while (0)

static void an_address_is_the_one_that_kernels_use(void **state) {
    plugin_runtime *runtime = with_variables(state);
    void *counts = NULL;
    size_t size = 0;
    ASSERT_OK(plugin_variable_address(runtime, "counts", &counts, &size, ERROR));
    assert_int_equal(size, 4 * sizeof(int));
    ASSERT_CUDA(cudaMemcpy((int *)counts + 1, &(int){7}, sizeof(int), cudaMemcpyHostToDevice));
    ASSERT_EQUAL(test_run_kernel(runtime, "count", 1), 8);
    assert_int_equal(peek(runtime, (int *)counts + 1), 8);
    assert_int_equal((uintptr_t)address_of(runtime, "table/page") % 1024, 0);
}

static void a_constant_has_no_address(void **state) {
    plugin_runtime *runtime = with_variables(state);
    void *address = NULL;
    ASSERT_FAILS(PLUGIN_ERROR_UNSUPPORTED,
                 plugin_variable_address(runtime, "limits", &address, NULL, ERROR), "limits");
    ASSERT_FAILS(PLUGIN_ERROR_NOT_FOUND,
                 plugin_variable_address(runtime, "absent", &address, NULL, ERROR), "absent");
}

static void other_commits_move_nothing(void **state) {
    plugin_runtime *runtime = with_variables(state);
    const int *counts = address_of(runtime, "counts"), *cells = address_of(runtime, "cells");
    for (int round = 1; round <= 2; round++) {
        test_move_code(runtime);
        assert_ptr_equal(address_of(runtime, "counts"), counts);
        assert_ptr_equal(address_of(runtime, "cells"), cells);
        ASSERT_EQUAL(test_run_kernel(runtime, "count", 0), 10 + round);
        ASSERT_EQUAL(test_apply(runtime, "table", 0), 100 + round);
        assert_int_equal(peek(runtime, counts), 10 + round);
        assert_int_equal(peek(runtime, cells), 100 + round);
    }
}

static void an_edit_of_the_dispatcher_keeps_address_and_contents(void **state) {
    plugin_runtime *runtime = with_variables(state);
    const int *counts = address_of(runtime, "counts");
    ASSERT_EQUAL(test_run_kernel(runtime, "count", 0), 11);
    test_edit(runtime, "homes/kernels.cu", "VERSION", "2");
    ASSERT_EQUAL(test_run_kernel(runtime, "count", 0), 12);
    assert_int_equal(peek(runtime, counts), 12);
}

static void an_edit_of_a_plugin_starts_afresh_in_the_same_place(void **state) {
    plugin_runtime *runtime = with_variables(state);
    const int *cells = address_of(runtime, "cells"), *calls = address_of(runtime, "calls");
    ASSERT_EQUAL(test_apply(runtime, "table", 0), 101);
    test_edit(runtime, "homes/table.cu", "VERSION", "2");
    assert_ptr_equal(address_of(runtime, "cells"), cells);
    assert_int_equal(peek(runtime, cells), 200);
    ASSERT_EQUAL(test_apply(runtime, "table", 0), 201);
    ASSERT_OK(plugin_rollback(runtime, "table", ERROR));
    assert_ptr_equal(address_of(runtime, "cells"), cells);
    assert_int_equal(peek(runtime, cells), 100);
    assert_ptr_equal(address_of(runtime, "calls"), calls);
    assert_int_equal(peek(runtime, calls), 2);
}

static void a_dropped_edit_leaves_the_contents_alone(void **state) {
    plugin_runtime *runtime = with_variables(state);
    ASSERT_EQUAL(test_apply(runtime, "table", 0), 101);
    plugin_transaction *edit = plugin_transaction_new(runtime);
    ASSERT_OK(plugin_transaction_load(edit, test_gpu_input("homes/table.cu"), NULL,
                                      LOAD_OPTIONS(.defines = PLUGIN_PAIRS({"VERSION", "2"})),
                                      ERROR));
    ASSERT_OK(plugin_transaction_prepare(edit, ERROR));
    plugin_transaction_drop(edit);
    ASSERT_EQUAL(test_apply(runtime, "table", 0), 102);
}

static void a_variable_that_grows_gets_room(void **state) {
    plugin_runtime *runtime = with_variables(state);
    test_edit(runtime, "homes/table.cu", "VERSION", "9");
    ASSERT_EQUAL(test_apply(runtime, "table", 4095), 1);
    ASSERT_EQUAL(test_apply(runtime, "table", 1), 911);
    assert_int_equal(peek(runtime, address_of(runtime, "cells") + 4095), 1);
    ASSERT_CELLS(runtime, "counts", 10, 20, 30, 40);
}

static void inlined_code_uses_the_same_place(void **state) {
    plugin_runtime *runtime = with_variables(state);
    const int *cells = address_of(runtime, "cells");
    test_inline(runtime, "rule", "table");
    ASSERT_EQUAL(test_run_kernel(runtime, "apply_rule", 0), 101);
    ASSERT_EQUAL(test_apply(runtime, "table", 0), 102);
    ASSERT_OK(plugin_inline(runtime, "rule", false, ERROR));
    ASSERT_EQUAL(test_run_kernel(runtime, "apply_rule", 0), 103);
    assert_int_equal(peek(runtime, cells), 103);
}

static void a_managed_variable_is_set_and_read(void **state) {
    plugin_runtime *runtime = with_variables(state);
    ASSERT_EQUAL(test_number(runtime, "visits"), 5);
    ASSERT_OK(plugin_set(runtime, "visits", "20", NULL, ERROR));
    ASSERT_EQUAL(test_run_kernel(runtime, "visit", 0), 21);
    ASSERT_EQUAL(test_number(runtime, "visits"), 21);
}

static void the_host_can_use_a_managed_variable_across_commits(void **state) {
    plugin_runtime *runtime = with_variables(state);
    int *visits = address_of(runtime, "visits");
    struct cudaPointerAttributes attributes;
    ASSERT_CUDA(cudaPointerGetAttributes(&attributes, visits));
    assert_int_equal(attributes.type, cudaMemoryTypeManaged);
    test_move_code(runtime);
    ASSERT_CUDA(cudaDeviceSynchronize());
    *visits += 10;
    ASSERT_EQUAL(test_run_kernel(runtime, "visit", 0), 16);
    assert_int_equal(*visits, 16);
}

static void a_managed_variable_is_kept_or_starts_afresh(void **state) {
    plugin_runtime *runtime = with_variables(state);
    const int *fresh = address_of(runtime, "fresh");
    ASSERT_EQUAL(test_apply(runtime, "managed", 0), 101);
    ASSERT_OK(plugin_load(
        runtime, test_gpu_input("homes/managed.cu"),
        LOAD_OPTIONS(.defines = PLUGIN_PAIRS({"VERSION", "2"}), .keep = PLUGIN_STRINGS("lasting")),
        ERROR));
    ASSERT_EQUAL(test_apply(runtime, "managed", 0), 201);
    ASSERT_EQUAL(test_number(runtime, "lasting"), 2);
    assert_ptr_equal(address_of(runtime, "fresh"), fresh);
}

static void a_part_is_written_and_read(void **state) {
    plugin_runtime *runtime = with_variables(state);
    write_cell(runtime, "counts", 2, 7);
    ASSERT_EQUAL(test_run_kernel(runtime, "count", 2), 8);
    int last[2] = {0};
    ASSERT_OK(plugin_read_at(runtime, "counts", sizeof last, last, sizeof last, NULL, ERROR));
    assert_memory_equal(last, ((const int[]){8, 40}), sizeof last);
    ASSERT_CELLS(runtime, "counts", 10, 20, 8, 40);
}

static void a_part_of_a_constant_outlasts_a_commit(void **state) {
    plugin_runtime *runtime = with_variables(state);
    write_cell(runtime, "limits", 3, 9);
    ASSERT_EQUAL(test_run_kernel(runtime, "limit", 3), 9);
    test_move_code(runtime);
    ASSERT_EQUAL(test_run_kernel(runtime, "limit", 3), 9);
    ASSERT_CELLS(runtime, "limits", 1, 2, 3, 9);
}

static void a_part_out_of_range_is_refused(void **state) {
    plugin_runtime *runtime = with_variables(state);
    const size_t parts[][2] = {{13, 4}, {16, 1}, {0, 17}, {SIZE_MAX, 2}};
    char bytes[32] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        const size_t offset = parts[i][0], size = parts[i][1];
        ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT,
                     plugin_write_at(runtime, "counts", offset, bytes, size, NULL, ERROR),
                     "counts");
        ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT,
                     plugin_read_at(runtime, "counts", offset, bytes, size, NULL, ERROR), "counts");
    }
    ASSERT_CELLS(runtime, "counts", 10, 20, 30, 40);
}

static void written_parts_are_written_again_after_an_edit(void **state) {
    plugin_runtime *runtime = with_variables(state);
    ASSERT_OK(plugin_write_at(runtime, "cells", sizeof(int), (int[]){1, 2}, 2 * sizeof(int), NULL,
                              ERROR));
    write_cell(runtime, "cells", 2, 3);
    ASSERT_EQUAL(test_apply(runtime, "table", 1), 2);
    test_edit(runtime, "homes/table.cu", "VERSION", "2");
    ASSERT_CELLS(runtime, "cells", 200, 1, 3, 230);
    ASSERT_OK(plugin_set(runtime, "cells", NULL, NULL, ERROR));
    ASSERT_OK(plugin_rollback(runtime, "table", ERROR));
    ASSERT_CELLS(runtime, "cells", 100, 110, 120, 130);
}

// The choices are those of initialised.cu.
static void follow_initialiser(void **state, float choice) {
    plugin_runtime *runtime = with_variables(state);
    ASSERT_EQUAL(test_apply(runtime, "initialised", choice), 10 + choice);
    test_move_code(runtime);
    ASSERT_EQUAL(test_apply(runtime, "initialised", choice), 10 + choice);
    test_edit(runtime, "homes/initialised.cu", "VERSION", "2");
    test_move_code(runtime);
    ASSERT_EQUAL(test_apply(runtime, "initialised", choice), 20 + choice);
}

static void an_initialiser_of_a_constant_points_at_a_variable(void **state) {
    follow_initialiser(state, 0);
}

static void an_initialiser_points_into_an_array(void **state) {
    follow_initialiser(state, 1);
}

static void a_packed_initialiser_points_at_a_variable(void **state) {
    follow_initialiser(state, 2);
}

static void a_packed_initialiser_points_at_a_function(void **state) {
    follow_initialiser(state, 3);
}

static void a_constant_table_points_at_functions(void **state) {
    follow_initialiser(state, 4);
}

static void an_initialiser_points_into_the_dispatcher(void **state) {
    plugin_runtime *runtime = with_variables(state);
    test_edit(runtime, "homes/kernels.cu", "VERSION", "2");
    ASSERT_EQUAL(test_run_kernel(runtime, "count", 2), 31);
    ASSERT_EQUAL(test_apply(runtime, "initialised", 5), 31);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        TEST(an_address_is_the_one_that_kernels_use),
        TEST(a_constant_has_no_address),
        TEST(other_commits_move_nothing),
        TEST(an_edit_of_the_dispatcher_keeps_address_and_contents),
        TEST(an_edit_of_a_plugin_starts_afresh_in_the_same_place),
        TEST(a_dropped_edit_leaves_the_contents_alone),
        TEST(a_variable_that_grows_gets_room),
        TEST(inlined_code_uses_the_same_place),
        TEST(a_managed_variable_is_set_and_read),
        TEST(the_host_can_use_a_managed_variable_across_commits),
        TEST(a_managed_variable_is_kept_or_starts_afresh),
        TEST(a_part_is_written_and_read),
        TEST(a_part_of_a_constant_outlasts_a_commit),
        TEST(a_part_out_of_range_is_refused),
        TEST(written_parts_are_written_again_after_an_edit),
        TEST(an_initialiser_of_a_constant_points_at_a_variable),
        TEST(an_initialiser_points_into_an_array),
        TEST(a_packed_initialiser_points_at_a_variable),
        TEST(a_packed_initialiser_points_at_a_function),
        TEST(a_constant_table_points_at_functions),
        TEST(an_initialiser_points_into_the_dispatcher),
    };
    return RUN_TESTS_PAST_FAULTS(tests, argc, argv);
}
