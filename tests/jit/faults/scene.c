#include "scene.h"

static const char dispatcher[] =
    "#include <gpuplug/device.cuh>\n"
    "PLUGIN_SLOT(rule, float(float));\n"
    "__device__ unsigned steps;\n"
    "__global__ void step(float *x) { *x = rule(*x), steps++; }\n"
    "__global__ void endless(float *x) { while (!plugin_should_park()) *x = rule(*x); }\n";

static const char scale[] = "__device__ float gain, table[4], *entry = table;\n"
                            "__device__ float scale(float x) { return gain * x + *entry; }\n";

plugin_status create_on_fake(plugin_runtime **runtime) {
    return plugin_runtime_create(
        PLUGIN_OPTIONS(plugin_runtime_options, .device = PLUGIN_DEVICE_GPU), runtime, ERROR);
}

scene scene_open(void) {
    scene stage = {0};
    ASSERT_OK(create_on_fake(&stage.runtime));
    assert_string_equal(plugin_runtime_device_name(stage.runtime), "Fake GPU");
    plugin_transaction *all = plugin_transaction_new(stage.runtime);
    ASSERT_OK(plugin_transaction_load_dispatcher(all, "network", dispatcher, NULL, ERROR));
    ASSERT_OK(plugin_transaction_load(all, "scale", scale, NULL, ERROR));
    ASSERT_OK(plugin_transaction_load(all, "add",
                                      "__device__ float add(float a, float b) { return a + b; }",
                                      LOAD_OPTIONS(.interface = "float(float, float)"), ERROR));
    ASSERT_OK(plugin_transaction_bind(all, "rule", "scale", ERROR));
    ASSERT_OK(plugin_transaction_commit(all, ERROR));
    ASSERT_OK(scene_edit(&stage, 1));
    ASSERT_OK(plugin_set(stage.runtime, "gain", "7", NULL, ERROR));
    ASSERT_OK(plugin_kernel_get(stage.runtime, "step", &stage.kernel, ERROR));
    ASSERT_OK(plugin_kernel_set_attribute(
        stage.kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 65536, ERROR));
    void *buffer = NULL;
    ASSERT_OK(plugin_allocate(stage.runtime, SCENE_ELEMENTS * sizeof(float), &buffer, ERROR));
    stage.buffer = buffer;
    return stage;
}

// It recurses, so that a load also sets the stack limit.
plugin_status scene_edit(const scene *stage, int version) {
    g_autofree char *source = g_strdup_printf(
        "__device__ float edited(float x) { return x < %d ? x : edited(x - 1) * edited(x - 2); }",
        version);
    return plugin_load_source(stage->runtime, "edited", source, NULL, ERROR);
}

plugin_status scene_launch(const scene *stage) {
    float *buffer = stage->buffer;
    return test_launch(stage->kernel, 1, 1, NULL, ARGUMENTS(&buffer), ERROR);
}

plugin_status scene_rebind(const scene *stage) {
    return plugin_bind(stage->runtime, plugin_find(stage->runtime, "rule"),
                       plugin_find(stage->runtime, "edited"), NULL, ERROR);
}

plugin_status scene_set(const scene *stage) {
    return plugin_set(stage->runtime, "gain", "8", NULL, ERROR);
}

plugin_status scene_reduce(const scene *stage) {
    return plugin_reduce(stage->runtime, plugin_find(stage->runtime, "add"), 0, stage->buffer,
                         stage->buffer, SCENE_ELEMENTS, NULL, ERROR);
}

plugin_persistent *scene_start_endless(const scene *stage) {
    float *buffer = stage->buffer;
    plugin_persistent *persistent = NULL;
    ASSERT_OK(
        plugin_persistent_launch(test_kernel(stage->runtime, "endless"),
                                 PLUGIN_OPTIONS(plugin_launch_config, .grid = {1}, .block = {1},
                                                .stream = fake_program_stream()),
                                 ARGUMENTS(&buffer), &persistent, ERROR));
    return persistent;
}

CUmodule scene_serving(const scene *stage) {
    ASSERT_OK(scene_launch(stage));
    ASSERT_OK(plugin_wait(stage->runtime, NULL, ERROR));
    return fake_launched_module();
}

void scene_close(scene *stage) {
    plugin_free(stage->runtime, stage->buffer);
    g_clear_pointer(&stage->runtime, plugin_runtime_destroy);
    expect_nothing_live("destroying the runtime");
}

void expect_good_manners(const char *when) {
    if (*fake_misuse())
        fail_msg("%s: %s", when, fake_misuse());
    if (!fake_default_capture_mode())
        fail_msg("%s: the thread's capture mode was not put back", when);
}

void expect_nothing_live(const char *when) {
    expect_good_manners(when);
    for (fake_kind kind = 0; kind < FAKE_OWNED_KINDS; kind++)
        if (fake_live(kind))
            fail_msg("%s: %u objects of kind %d are left", when, fake_live(kind), (int)kind);
}
