// Loads a plugin and runs it, then edits it, loads it into the same process and runs it again.
// On a GPU, a kernel of the program's own calls each version too.
// Start it at the top of the source tree: demo [gpu|cpu]
#include <glib/gstdio.h>
#include <gpuplug/plugin.h>

#include <math.h>
#include <stdio.h>
#include <string.h>

static const char *const original = "docs/examples/demo/activation.cu";
static const char *const kernels = "docs/examples/demo/kernels.cu";

enum { COUNT = 5 };
static const float input[COUNT] = {-2.0f, -1.0f, 0.0f, 1.0f, 2.0f};

static float rectified(float x) {
    return x > 0 ? x : 0;
}

static float softened(float x) {
    return (float)log(1 + exp((double)x));
}

// Loads the file, which replaces any earlier version, and maps its function over the input.
static bool load_and_map(plugin_runtime *runtime, const char *path, float output[COUNT],
                         plugin_error **error) {
    void *values = NULL;
    const bool done =
        plugin_load(runtime, path, NULL, error) == PLUGIN_OK &&
        plugin_allocate(runtime, sizeof input, &values, error) == PLUGIN_OK &&
        plugin_copy(runtime, values, input, sizeof input, NULL, error) == PLUGIN_OK &&
        plugin_map(runtime, plugin_find(runtime, "activation"), values, values, COUNT, NULL,
                   error) == PLUGIN_OK &&
        plugin_copy(runtime, output, values, sizeof input, NULL, error) == PLUGIN_OK &&
        plugin_wait(runtime, NULL, error) == PLUGIN_OK;
    plugin_free(runtime, values);
    return done;
}

static bool report(plugin_error *error) {
    g_printerr("%s\n", plugin_error_message(error));
    plugin_error_free(error);
    return false;
}

// Has the kernel "shape" call the plugin, through the slot "rule".
static bool launch(plugin_runtime *runtime, double output[COUNT], plugin_error **error) {
    plugin_kernel *kernel = NULL;
    void *from = NULL;
    void *to = NULL;
    const bool done =
        plugin_declare_slot(runtime, "rule", "activation", NULL, error) == PLUGIN_OK &&
        plugin_kernel_get(runtime, "shape", &kernel, error) == PLUGIN_OK &&
        plugin_allocate(runtime, sizeof input, &from, error) == PLUGIN_OK &&
        plugin_allocate(runtime, COUNT * sizeof *output, &to, error) == PLUGIN_OK &&
        plugin_copy(runtime, from, input, sizeof input, NULL, error) == PLUGIN_OK &&
        plugin_launch(kernel, PLUGIN_OPTIONS(plugin_launch_config, .grid = {1}, .block = {COUNT}),
                      (void *[]){&from, &to}, error) == PLUGIN_OK &&
        plugin_copy(runtime, output, to, COUNT * sizeof *output, NULL, error) == PLUGIN_OK &&
        plugin_wait(runtime, NULL, error) == PLUGIN_OK;
    plugin_free(runtime, from);
    plugin_free(runtime, to);
    return done;
}

// `y` is what the plugin gives for the input.
static bool try_kernel(plugin_runtime *runtime, const float y[COUNT]) {
    double output[COUNT];
    plugin_error *error = NULL;
    if (!launch(runtime, output, &error))
        return report(error);
    const double expected[COUNT] = {pow(y[0] + 2.0, 1.5), exp(y[1] - 1.0), sqrt(y[2] + 3.0),
                                    1 / (y[3] + 4.0), pow(3, y[4] + 0.5)};
    printf("From the kernel in %s:\n", kernels);
    for (size_t i = 0; i < COUNT; i++) {
        printf("    shape(%2g) = %g\n", input[i], output[i]);
        if (!(fabs(output[i] / expected[i] - 1) < 1e-12)) {
            g_printerr("That should be %.17g, not %.17g.\n", expected[i], output[i]);
            return false;
        }
    }
    return true;
}

// Saves `source` at `path` and runs it. Its results must be those of `expected`.
static bool try_version(plugin_runtime *runtime, const char *path, const char *source,
                        float (*expected)(float)) {
    g_autoptr(GError) problem = NULL;
    if (!g_file_set_contents(path, source, -1, &problem)) {
        g_printerr("%s\n", problem->message);
        return false;
    }
    printf("\n%s\n", source);

    float output[COUNT];
    plugin_error *error = NULL;
    const gint64 start = g_get_monotonic_time();
    if (!load_and_map(runtime, path, output, &error))
        return report(error);
    printf("From source to results in %.0f ms:\n", (double)(g_get_monotonic_time() - start) / 1e3);

    for (size_t i = 0; i < COUNT; i++) {
        printf("    activation(%2g) = %g\n", input[i], output[i]);
        if (!(fabsf(output[i] - expected(input[i])) < 1e-5f)) {
            g_printerr("That should be %g.\n", expected(input[i]));
            return false;
        }
    }
    return plugin_runtime_device(runtime) != PLUGIN_DEVICE_GPU || try_kernel(runtime, output);
}

static bool demonstrate(plugin_device device, const char *path, GString *source) {
    plugin_runtime *runtime = NULL;
    plugin_error *error = NULL;
    if (plugin_runtime_create(PLUGIN_OPTIONS(plugin_runtime_options, .device = device), &runtime,
                              &error) != PLUGIN_OK)
        return report(error);

    printf("Loading a copy of %s:\n", original);
    bool right = plugin_load_dispatcher(runtime, kernels, NULL, &error) == PLUGIN_OK
                     ? try_version(runtime, path, source->str, rectified)
                     : report(error);
    if (right) {
        printf("\nEditing it, and loading it into the same process:\n");
        g_string_replace(source, "fmaxf(x, 0.0f)", "log1pf(expf(x))", 1);
        right = try_version(runtime, path, source->str, softened);
    }

    if (right && plugin_runtime_device(runtime) == PLUGIN_DEVICE_GPU)
        printf("\nBoth versions ran on the GPU: %s.\n", plugin_runtime_device_name(runtime));
    else if (right)
        printf("\nNo GPU was used. For both versions the real GPU image was compiled and linked,\n"
               "and the plugin's CPU twin ran.\n");
    plugin_runtime_destroy(runtime);
    return right;
}

int main(int argc, char **argv) {
    plugin_device device = PLUGIN_DEVICE_AUTO;
    if (argc == 2 && strcmp(argv[1], "gpu") == 0) {
        device = PLUGIN_DEVICE_GPU;
    } else if (argc == 2 && strcmp(argv[1], "cpu") == 0) {
        device = PLUGIN_DEVICE_CPU;
    } else if (argc != 1) {
        g_printerr("usage: demo [gpu|cpu]\n");
        return 2;
    }

    g_autoptr(GError) problem = NULL;
    g_autofree char *text = NULL;
    g_autofree char *directory = NULL;
    if (g_file_get_contents(original, &text, NULL, &problem))
        directory = g_dir_make_tmp("gpuplug-demo-XXXXXX", &problem);
    if (!directory) {
        g_printerr("%s\n", problem->message);
        return 1;
    }

    g_autofree char *copy = g_build_filename(directory, "activation.cu", NULL);
    g_autoptr(GString) source = g_string_new(text);
    const bool right = demonstrate(device, copy, source);
    g_remove(copy);
    g_rmdir(directory);
    return right ? 0 : 1;
}
