// Every test source has the same outcome on every architecture: matrix plugins|dispatchers
#include "each_gpu.h"

#include "../source/cases.h"

#include <glob.h>
#include <string.h>

static bool as_dispatchers;

typedef struct entry {
    const char *path;
    const source_case *listed; // or NULL
    const char *expected;
    bool by_nvrtc; // on the reference
} entry;

static GArray *list_sources(void) {
    GArray *sources = g_array_new(FALSE, FALSE, sizeof(entry));
    for (const source_case *item = source_cases(); item->name; item++)
        g_array_append_val(sources, ((entry){.path = item->path, .listed = item}));
    for (const char *const *folder =
             PLUGIN_STRINGS("tests/gpu/inputs/*", "tests/jit/api/inputs", "plugins");
         *folder; folder++) {
        glob_t found;
        assert_int_equal(glob(test_source_path(*folder, "*.cu"), 0, NULL, &found), 0);
        for (char **path = found.gl_pathv; *path; path++)
            g_array_append_val(sources, ((entry){.path = g_intern_string(*path)}));
        globfree(&found);
    }
    return sources;
}

static const char *load(plugin_runtime *runtime, const entry *source) {
    const source_case *listed = source->listed;
    const plugin_pair functions[] = {{listed ? listed->function : NULL, NULL}, {0}};
    const plugin_pair defines[] = {{listed ? NULL : "VERSION", "1"}, {"BYTES", "1024"}, {0}};
    return outcome_of(runtime, source->path, as_dispatchers,
                      LOAD_OPTIONS(.functions = listed && !as_dispatchers ? functions : NULL,
                                   .standard = listed ? listed->standard : NULL,
                                   .defines = defines),
                      source->expected);
}

// Between them these take four times as long to compile as all the rest, for their headers.
static bool is_heavy(const entry *source) {
    const char *const *heavy =
        PLUGIN_STRINGS("coop_groups", "cub_narrow", "cub_umbrella", "curand_kernel",
                       "hdr_type_traits", "short_macros", "std_cxx20", "std_library",
                       "thrust_complex", "thrust_seq", "toolkit_after_std", "toolkit_before_std");
    return source->listed && g_strv_contains(heavy, source->listed->name);
}

// On each architecture but the reference a heavy source has one of the two roles, in turn. One that
// goes to nvcc takes seconds, and has each role on one architecture in six.
// GPUPLUG_TEST_STRIDE=1 gives every source both roles on all.
static bool is_due(const entry *source, guint turn) {
    if (!source->expected || (source->by_nvrtc && !is_heavy(source)))
        return true;
    return (turn + as_dispatchers) %
               test_setting("GPUPLUG_TEST_STRIDE", source->by_nvrtc ? 2 : 6) ==
           0;
}

static void every_source_has_the_references_outcome(void **state) {
    g_autoptr(GArray) sources = list_sources();
    const int *each = architectures();
    for (guint round = 0; each[round]; round++) {
        plugin_runtime *runtime = start_on(*state, each[round]);
        guint tried = 0;
        guint loaded = 0;
        for (guint i = 0; i < sources->len; i++) {
            entry *source = &g_array_index(sources, entry, i);
            if (!is_due(source, round + i))
                continue;
            const char *outcome = load(runtime, source);
            if (source->expected && g_str_equal(outcome, NO_DEVICE_RUNTIME))
                continue;
            source->by_nvrtc |= !source->expected && latest_was_by_nvrtc();
            source->expected = source->expected ? source->expected : outcome;
            CHECK(g_str_equal(outcome, source->expected), "%s\non sm_%d: %s\non sm_%d: %s",
                  source->path, each[round], outcome, REFERENCE_ARCHITECTURE, source->expected);
            tried++;
            loaded += g_str_has_prefix(outcome, "loaded");
        }
        print_message("sm_%d: %u of %u sources load\n", each[round], loaded, tried);
        // The rest are meant to be refused, or only fit the other role.
        assert_true(loaded > tried * 3 / 4);
    }
    ASSERT_CHECKS_PASSED();
}

int main(int argc, char **argv) {
    as_dispatchers = argc == 2 && g_str_equal(argv[1], "dispatchers");
    const struct CMUnitTest tests[] = {
        TEST_WITHOUT_RUNTIME(every_source_has_the_references_outcome),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
