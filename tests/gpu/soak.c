// 10,000 generations, or $GPUPLUG_SOAK_GENERATIONS, while four threads launch and a graph replays.
// Every result must come from exactly one of them, by way of an object and pointers that the first
// has stored, and the process must not grow.
#include "gpu.h"

#include <malloc.h>
#include <unistd.h>

enum { LAUNCHERS = 4, COUNT = 8192, STALL_SECONDS = 30, MEBIBYTE = 1 << 20 };

typedef struct soak {
    plugin_runtime *runtime;
    plugin_slot stamped;
    const float *input;
    int live; // the stamp of the latest load that has returned
    int stop;
} soak;

typedef struct client {
    soak *soak;
    cudaStream_t stream;
    plugin_graph *graph; // NULL to launch directly
    float *output;
    uint64_t results;
} client;

// The code is of version stamp % 2, and returns 2 * stamp + its version.
static bool load(soak *s, int stamp) {
    g_autofree char *text = g_strdup_printf("%d", stamp);
    alarm(STALL_SECONDS);
    const bool loaded = CHECK_OK(
        plugin_load(s->runtime, test_gpu_input("soak/stamped.cu"),
                    LOAD_OPTIONS(.defines = PLUGIN_PAIRS({"VERSION", stamp % 2 ? "1" : "0"}),
                                 .variables = PLUGIN_PAIRS({"stamp", text})),
                    ERROR));
    g_atomic_int_set(&s->live, stamp);
    return loaded;
}

static bool map(const client *c, size_t first, size_t count) {
    const soak *s = c->soak;
    return CHECK_OK(
        plugin_map(s->runtime, s->stamped, s->input, c->output + first, count, c->stream, ERROR));
}

// A graph with two nodes, which must run in the same generation.
static plugin_graph *capture(const client *c) {
    cudaGraph_t captured = NULL;
    plugin_graph *graph = NULL;
    ASSERT_CUDA(cudaStreamBeginCapture(c->stream, cudaStreamCaptureModeGlobal));
    map(c, 0, COUNT / 2);
    map(c, COUNT / 2, COUNT / 2);
    ASSERT_CUDA(cudaStreamEndCapture(c->stream, &captured));
    ASSERT_OK(plugin_graph_create(c->soak->runtime, captured, &graph, ERROR));
    ASSERT_CUDA(cudaGraphDestroy(captured));
    return graph;
}

static bool take_one_result(const client *c) {
    const int oldest = g_atomic_int_get(&c->soak->live);
    if (!(c->graph ? CHECK_OK(plugin_graph_launch(c->graph, c->stream, ERROR)) : map(c, 0, COUNT)))
        return false;
    const int newest = g_atomic_int_get(&c->soak->live) + 1;
    if (!CHECK_OK(plugin_wait(c->soak->runtime, c->stream, ERROR)))
        return false;
    const char *kind = c->graph ? "graph" : "launch";
    for (size_t i = 1; i < COUNT; i++) {
        if (!CHECK(c->output[i] == c->output[0], "one %s gave %g and %g", kind, c->output[0],
                   c->output[i]))
            return false;
    }
    const int stamp = (int)c->output[0] / 2, version = (int)c->output[0] % 2;
    return CHECK(version == stamp % 2 && stamp >= oldest && stamp <= newest,
                 "a %s between loads %d and %d ran version %d with stamp %d", kind, oldest, newest,
                 version, stamp);
}

static void *keep_launching(void *data) {
    client *c = data;
    while (!g_atomic_int_get(&c->soak->stop) && take_one_result(c))
        c->results++;
    g_atomic_int_set(&c->soak->stop, 1);
    return NULL;
}

static double entries_of(const char *path) {
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    double count = 0;
    while (g_dir_read_name(directory))
        count++;
    return count;
}

static double descriptors(void) {
    return entries_of("/proc/self/fd");
}

static double threads(void) {
    return entries_of("/proc/self/task");
}

static double resident_memory(void) {
    g_autofree char *text = NULL;
    CHECK(g_file_get_contents("/proc/self/statm", &text, NULL, NULL), "no /proc/self/statm");
    g_auto(GStrv) fields = g_strsplit(text, " ", 3);
    return g_ascii_strtod(fields[1], NULL) * getpagesize() / MEBIBYTE;
}

static double heap_memory(void) {
    const struct mallinfo2 heap = mallinfo2();
    return (double)(heap.uordblks + heap.hblkhd) / MEBIBYTE;
}

static double device_memory(void) {
    size_t available = 0, total = 0;
    CHECK_CUDA(cudaMemGetInfo(&available, &total));
    return (double)(total - available) / MEBIBYTE;
}

// The slack is for what comes and goes, such as a worker; a leak in each generation is far larger.
static const struct {
    const char *name;
    double (*measure)(void);
    double slack;
} gauges[] = {
    {"resident MiB", resident_memory, 16},
    {"heap MiB", heap_memory, 2},
    {"device MiB", device_memory, 8},
    {"descriptors", descriptors, 4},
    {"threads", threads, 2},
};

// Runs the generations, and compares the gauges after the first tenth with those at the end.
static void churn(soak *s, int generations) {
    double before[G_N_ELEMENTS(gauges)] = {0};
    const gint64 start = g_get_monotonic_time();
    for (int stamp = 1; stamp <= generations; stamp++) {
        if (g_atomic_int_get(&s->stop) || !load(s, stamp))
            return;
        if (stamp % 1000 == 0)
            print_message("%5d generations: %.1f s, heap %.2f MiB\n", stamp,
                          (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC, heap_memory());
        for (size_t i = 0; stamp == generations / 10 + 1 && i < G_N_ELEMENTS(gauges); i++)
            before[i] = gauges[i].measure();
    }
    const bool own_figures = !test_under_sanitizer(); // a sanitizer keeps records of each module
    for (size_t i = 0; i < G_N_ELEMENTS(gauges); i++) {
        const double after = gauges[i].measure();
        print_message("%-12s %9.2f -> %9.2f\n", gauges[i].name, before[i], after);
        CHECK(!own_figures || after <= before[i] + gauges[i].slack, "%s grew", gauges[i].name);
    }
}

static void results_are_whole_and_resources_are_flat(void **state) {
    const int generations = (int)test_setting("GPUPLUG_SOAK_GENERATIONS", test_amount(10000, 20));
    static const float zeros[COUNT];
    // A runtime from test_start() would keep every event, which looks like a leak.
    test_fixture *fixture = *state;
    ASSERT_OK(
        plugin_runtime_create(PLUGIN_OPTIONS(plugin_runtime_options, .device = PLUGIN_DEVICE_GPU),
                              &fixture->runtime, ERROR));
    soak s = {.runtime = fixture->runtime};
    assert_true(load(&s, 0));
    ASSERT_EQUAL(test_apply(s.runtime, "stamped", -1), 0);
    s.stamped = test_slot(s.runtime, "stamped");
    s.input = test_upload(s.runtime, zeros, sizeof zeros);
    client clients[LAUNCHERS + 1];
    for (size_t i = 0; i <= LAUNCHERS; i++)
        clients[i] = (client){&s, test_stream(), NULL, test_mapped(sizeof zeros), 0};
    clients[LAUNCHERS].graph = capture(&clients[LAUNCHERS]);

    GThread *running[LAUNCHERS + 1];
    for (size_t i = 0; i <= LAUNCHERS; i++)
        running[i] = g_thread_new("client", keep_launching, &clients[i]);
    churn(&s, generations);
    g_atomic_int_set(&s.stop, 1);
    for (size_t i = 0; i <= LAUNCHERS; i++) {
        g_thread_join(running[i]);
        print_message("%s: %" G_GUINT64_FORMAT " results\n", clients[i].graph ? "graph" : "thread",
                      clients[i].results);
        CHECK(clients[i].results > 0, "client %zu was starved", i);
    }
    plugin_graph_destroy(clients[LAUNCHERS].graph);
    plugin_free(s.runtime, (void *)s.input);
    ASSERT_CHECKS_PASSED();
    assert_int_equal(s.live, generations);
    test_await_unloading(s.runtime, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_WITHOUT_RUNTIME(results_are_whole_and_resources_are_flat),
    };
    return RUN_TESTS(tests);
}
