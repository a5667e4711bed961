// Whatever a client sends, each line that is not blank gets one line of JSON back. The same bytes
// are also read as a list of numbers. No input names a file that is opened, or changes the runtime.
#include "fuzz.h"

#include "api/transaction.h"
#include "control/connection.h"
#include "control/number_list.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

// An input this small fits into a socket's buffer, so writing it cannot block.
enum { MOST_BYTES = 32768 };

static plugin_runtime *runtime;

plugin_status fuzz_load_path(G_GNUC_UNUSED plugin_transaction *transaction, const char *path,
                             G_GNUC_UNUSED const plugin_load_options *options,
                             G_GNUC_UNUSED plugin_error **error) {
    g_assert_true(g_utf8_validate(path, -1, NULL));
    return PLUGIN_OK;
}

plugin_status fuzz_load_manifest(G_GNUC_UNUSED plugin_transaction *transaction, const char *text,
                                 G_GNUC_UNUSED plugin_error **error) {
    json_auto_t *manifest = json_loads(text, 0, NULL);
    g_assert_cmpint(json_integer_value(json_object_get(manifest, "version")), ==, 1);
    return PLUGIN_OK;
}

plugin_status fuzz_submit(plugin_transaction *transaction, bool *pending,
                          G_GNUC_UNUSED plugin_error **error) {
    plugin_transaction_drop(transaction);
    *pending = true;
    return PLUGIN_OK;
}

static void stop_runtime(void) {
    plugin_runtime_destroy(runtime);
}

static void start_runtime(void) {
    // Linked statically, the library would look for its worker beside this program.
    g_setenv("GPUPLUG_PROGRAM_DIR", PROGRAM_DIR, FALSE);
    plugin_error *error = NULL;
    if (plugin_runtime_create(PLUGIN_OPTIONS(plugin_runtime_options, .device = PLUGIN_DEVICE_CPU),
                              &runtime, &error) != PLUGIN_OK ||
        plugin_load_source(runtime, "f",
                           "__device__ float k = 2;\n"
                           "__device__ float f(float x) { return k * x; }\n"
                           "__device__ double g(double x) { return 1 / x; }\n"
                           "PLUGIN_EXPORT(float(float), f);\n"
                           "PLUGIN_EXPORT(double(double), g);\n",
                           NULL, &error) != PLUGIN_OK)
        g_error("%s", plugin_error_message(error));
    g_assert_true(atexit(stop_runtime) == 0);
}

static void *serve(void *fd) {
    gp_connection_serve(&(gp_connection){runtime, *(int *)fd, -1, 60000});
    close(*(int *)fd);
    return NULL;
}

static size_t count_requests(const uint8_t *data, size_t size) {
    size_t count = 0;
    gboolean counted = FALSE;
    for (size_t i = 0; i < size; i++) {
        const gboolean blank = data[i] && strchr(" \t\r\n", data[i]);
        count += !blank && !counted;
        counted = data[i] != '\n' && (counted || !blank);
    }
    return count;
}

static void converse(const uint8_t *data, size_t size) {
    if (size && memmem(data, size, "events", strlen("events"))) // its answer has no end
        return;
    int ends[2];
    g_assert_true(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
    g_assert_true(write(ends[0], data, size) == (ssize_t)size);
    shutdown(ends[0], SHUT_WR);
    GThread *server = g_thread_new("server", serve, &ends[1]);
    FILE *replies = fdopen(ends[0], "r");
    char *line = NULL;
    size_t count = 0;
    for (size_t capacity = 0; getline(&line, &capacity, replies) > 0; count++) {
        json_auto_t *reply = json_loads(line, 0, NULL);
        g_assert_true(gp_reply_is_ok(reply) || gp_json_string_at(reply, "error"));
    }
    free(line);
    g_assert_true(fclose(replies) == 0);
    g_thread_join(server);
    g_assert_cmpuint(count, ==, count_requests(data, size));
}

static void read_numbers(const uint8_t *data, size_t size) {
    g_autoptr(GString) text = g_string_new_len((const char *)data, (gssize)size);
    json_auto_t *failure = NULL;
    g_autoptr(gp_number_list) list = gp_number_list_new(GP_NUMBERS_STDIN);
    if (!gp_number_list_split(list, text->str, text->len, &failure))
        return;
    g_autoptr(GArray) numbers = gp_number_list_convert(list, GP_FLOAT, &failure);
    for (guint i = 0; numbers && i < numbers->len; i++) {
        const double number = g_array_index(numbers, double, i);
        double again = 0;
        g_assert_null(gp_number_parse(gp_number_format(number, GP_FLOAT).text, GP_FLOAT, &again));
        g_assert_true(again == number || isnan(number));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!runtime)
        start_runtime();
    converse(data, MIN(size, MOST_BYTES));
    read_numbers(data, size);
    return 0;
}
