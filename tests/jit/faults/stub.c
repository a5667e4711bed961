// The toolkit's stub of libcuda, whose path is the argument, is not taken for an old driver.
#include "support.h"

#include <dlfcn.h>
#include <stdio.h>

static const char *stub;

static void it_is_named_with_what_to_do(G_GNUC_UNUSED void **state) {
    plugin_runtime *runtime = NULL;
    ASSERT_FAILS(
        PLUGIN_ERROR_NO_DEVICE,
        plugin_runtime_create(PLUGIN_OPTIONS(plugin_runtime_options, .device = PLUGIN_DEVICE_GPU),
                              &runtime, ERROR),
        stub, "toolkit's stub", "LD_LIBRARY_PATH");
    g_autoptr(plugin_system) system = plugin_system_inspect();
    ASSERT_CONTAINS(system->driver_problem, "toolkit's stub");
    assert_int_equal(system->driver_version, 0);
}

int main(int argc, char **argv) {
    // Once it is loaded, its soname makes it the process's libcuda.so.1.
    stub = argc == 2 ? argv[1] : "";
    if (!*stub || !dlopen(stub, RTLD_NOW)) {
        printf("skipped: there is no stub at '%s'\n", stub);
        return 77;
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test(it_is_named_with_what_to_do)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
