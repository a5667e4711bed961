#include "gpu.h"

#include <stdio.h>
#include <string.h>

bool test_check_cuda(cudaError_t status, const char *call, const char *file, int line) {
    return status == cudaSuccess ||
           test_check_failed(file, line, "%s\nreturned %s", call, cudaGetErrorName(status));
}

void test_expect_cuda(cudaError_t status, const char *call, const char *file, int line) {
    if (status == cudaSuccess)
        return;
    print_error("%s\nreturned %s\n", call, cudaGetErrorName(status));
    _fail(file, line);
}

const char *test_gpu_input(const char *name) {
    return test_source_path("tests/gpu/inputs", name);
}

void test_load_folder(plugin_runtime *runtime, const char *folder) {
    g_autoptr(GDir) files = g_dir_open(test_gpu_input(folder), 0, NULL);
    assert_non_null(files);
    plugin_transaction *transaction = plugin_transaction_new(runtime);
    for (const char *name; (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(test_gpu_input(folder), name, NULL);
        if (g_str_has_suffix(name, "kernels.cu"))
            ASSERT_OK(plugin_transaction_load_dispatcher(transaction, path, NULL, NULL, ERROR));
        else if (g_str_has_suffix(name, ".cu"))
            ASSERT_OK(plugin_transaction_load(transaction, path, NULL, NULL, ERROR));
    }
    ASSERT_OK(plugin_transaction_commit(transaction, ERROR));
}

void test_edit(plugin_runtime *runtime, const char *file, const char *macro, const char *value) {
    const plugin_load_options *options = LOAD_OPTIONS(.defines = PLUGIN_PAIRS({macro, value}));
    if (g_str_has_suffix(file, "kernels.cu"))
        ASSERT_OK(plugin_load_dispatcher(runtime, test_gpu_input(file), options, ERROR));
    else
        ASSERT_OK(plugin_load(runtime, test_gpu_input(file), options, ERROR));
}

void test_inline(plugin_runtime *runtime, const char *slot, const char *target) {
    ASSERT_OK(plugin_declare_slot(runtime, slot, target, NULL, ERROR));
    ASSERT_OK(plugin_inline(runtime, slot, true, ERROR));
    ASSERT_OK(plugin_wait_inlined(runtime, ERROR));
    g_autoptr(plugin_slot_list) list = test_list(runtime, NULL);
    const plugin_slot_info *info = test_slot_info(list, slot);
    if (info->form != PLUGIN_FORM_INLINED)
        fail_msg("%s is not inlined: %s", slot, info->reason);
}

cudaStream_t test_stream(void) {
    cudaStream_t stream = NULL;
    ASSERT_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

void *test_mapped(size_t bytes) {
    void *memory = NULL;
    ASSERT_CUDA(cudaHostAlloc(&memory, bytes, cudaHostAllocMapped | cudaHostAllocPortable));
    return memset(memory, 0, bytes);
}

int test_device_attribute(enum cudaDeviceAttr attribute) {
    int value = 0;
    ASSERT_CUDA(cudaDeviceGetAttribute(&value, attribute, 0));
    return value;
}

void test_await_unloading(plugin_runtime *runtime, size_t held) {
    const gint64 deadline = g_get_monotonic_time() + 5 * G_TIME_SPAN_SECOND;
    for (;;) {
        test_load_adder(runtime, "h", 1);
        ASSERT_OK(plugin_unload(runtime, "h", ERROR));
        g_autoptr(plugin_report) report = plugin_inspect(runtime);
        if (report->generations_loaded <= held + 2)
            return;
        if (g_get_monotonic_time() > deadline)
            fail_msg("%zu generations stay loaded, not %zu", report->generations_loaded, held + 2);
        g_usleep(5 * G_TIME_SPAN_MILLISECOND);
    }
}

void test_move_code(plugin_runtime *runtime) {
    const char *source = "__device__ float filler[5000];\n"
                         "__device__ float filled(float x) { return filler[int(x)]++; }\n"
                         "__device__ float (*to_filled)(float) = filled;\n"
                         "__device__ float ballast(float x) { return to_filled(x); }\n";
    if (plugin_find(runtime, "ballast"))
        ASSERT_OK(plugin_unload(runtime, "ballast", ERROR));
    else
        ASSERT_OK(plugin_load_source(runtime, "ballast", source, NULL, ERROR));
    test_await_unloading(runtime, 0);
}

static void run_the_rest(size_t first) {
    g_autofree char *number = g_strdup_printf("%zu", first);
    const char *command[] = {"/proc/self/exe", number, NULL};
    if (fflush(NULL) != 0 || !g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_DEFAULT, NULL,
                                           NULL, NULL, NULL, NULL, NULL))
        print_error("the remaining tests could not be run\n");
}

int test_run_past_faults(const struct CMUnitTest *tests, size_t count, const char *first) {
    test_begin();
    test_hold_context(NULL);
    for (size_t i = g_ascii_strtoull(first, NULL, 10); i < count; i++) {
        const struct CMUnitTest one[] = {tests[i]};
        if (cmocka_run_group_tests(one, NULL, NULL)) {
            run_the_rest(i + 1);
            return 1;
        }
    }
    return test_release_context(NULL);
}
