// Preloaded into the release's test programs, this leaves out the cases that $GPUPLUG_TEST_EXEMPT
// lists, as PROGRAM/CASE with spaces between. A case that ran and failed could spoil those after
// it.
#include <dlfcn.h>
#include <errno.h>
#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include <cmocka.h>

// The workers and compilers that a test starts have no cases.
__attribute__((constructor)) static void spare_children(void) {
    g_unsetenv("LD_PRELOAD");
}

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the name is cmocka's
int _cmocka_run_group_tests(const char *group_name, const struct CMUnitTest *const tests,
                            const size_t num_tests, CMFixtureFunction group_setup,
                            CMFixtureFunction group_teardown) {
    const char *list = g_getenv("GPUPLUG_TEST_EXEMPT");
    g_auto(GStrv) exempt = g_strsplit(list ? list : "", " ", 0);
    g_autofree struct CMUnitTest *kept = g_new(struct CMUnitTest, num_tests);
    size_t count = 0;
    for (size_t i = 0; i < num_tests; i++) {
        g_autofree char *name =
            g_strconcat(program_invocation_short_name, "/", tests[i].name, NULL);
        if (g_strv_contains((const char *const *)exempt, name))
            printf("[  EXEMPT  ] %s\n", name);
        else
            kept[count++] = tests[i];
    }
    __typeof__(_cmocka_run_group_tests) *run = dlsym(RTLD_NEXT, __func__);
    return run(group_name, kept, count, group_setup, group_teardown);
}
