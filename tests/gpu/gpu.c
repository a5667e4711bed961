#include "gpu.h"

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
