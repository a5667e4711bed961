#include "cases.h"

#include <string.h>

enum { NAME, FUNCTION, VALUE, MENTIONS, RUNS_ON, STANDARD, FLAG, NEEDS };

// NULL for a column that a table lacks, or that has a dash.
static char *optional(char **columns, guint column) {
    return column < g_strv_length(columns) && strcmp(columns[column], "-") != 0
               ? g_strdup(columns[column])
               : NULL;
}

// A relative path is one of the toolkit's.
static gboolean is_installed(const char *header) {
    g_autoptr(plugin_system) system = *header == '/' ? NULL : plugin_system_inspect();
    g_autofree char *path = g_build_filename(system ? system->toolkit_path : "/", header, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static unsigned left_out;

static source_case parse_case(const char *directory, char **columns) {
    assert_true(g_strv_length(columns) > RUNS_ON);
    return (source_case){
        .name = g_strdup(columns[NAME]),
        .path = g_strdup_printf("%s/%s.cu", directory, columns[NAME]),
        .function = g_strdup(columns[FUNCTION]),
        .slot = g_strdup_printf("%s/%s", columns[NAME], columns[FUNCTION]),
        .standard = optional(columns, STANDARD),
        .flag = optional(columns, FLAG),
        .has_value = strcmp(columns[VALUE], "-") != 0,
        .value = (float)g_ascii_strtod(columns[VALUE], NULL),
        .mentions = g_strsplit(columns[MENTIONS], " & ", -1),
        .gpu_only = strcmp(columns[RUNS_ON], "gpu") == 0,
    };
}

static void read_cases(GArray *cases, const char *set) {
    const char *directory = test_source_path("tests/jit/source", set);
    g_autofree char *path = g_build_filename(directory, "expected.tsv", NULL);
    g_autofree char *table = NULL;
    assert_true(g_file_get_contents(path, &table, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(g_strchomp(table), "\n", -1);
    assert_true(g_strv_length(lines) > 1);
    for (char **line = lines + 1; *line; line++) {
        g_auto(GStrv) columns = g_strsplit(*line, "\t", -1);
        g_autofree char *needed = optional(columns, NEEDS);
        if (needed && !is_installed(needed)) {
            print_message("%s is left out, since there is no %s\n", columns[NAME], needed);
            left_out++;
            continue;
        }
        const source_case item = parse_case(directory, columns);
        g_array_append_val(cases, item);
    }
}

const source_case *source_cases(void) {
    static GArray *cases;
    if (!cases) {
        cases = g_array_new(TRUE, TRUE, sizeof(source_case));
        read_cases(cases, "inputs");
        read_cases(cases, "neighbours");
        read_cases(cases, "inputs/like_nvcc");
    }
    return &g_array_index(cases, source_case, 0);
}

const source_case *source_case_named(const char *name) {
    const source_case *item = source_cases();
    while (item->name && strcmp(item->name, name) != 0)
        item++;
    assert_non_null(item->name);
    return item;
}

unsigned source_cases_left_out(void) {
    source_cases();
    return left_out;
}

void source_case_add(const source_case *item, plugin_transaction *transaction) {
    // An include path by itself leaves the choice of compiler free.
    const gboolean is_path = item->flag && g_str_has_prefix(item->flag, "-I");
    const plugin_load_options *options =
        PLUGIN_OPTIONS(plugin_load_options, .functions = PLUGIN_PAIRS({item->function, NULL}),
                       .standard = item->standard, .compiler = item->compiler,
                       .include_paths = PLUGIN_STRINGS(is_path ? item->flag + 2 : NULL),
                       .flags = PLUGIN_STRINGS(is_path ? NULL : item->flag));
    ASSERT_OK(plugin_transaction_load(transaction, item->path, NULL, options, ERROR));
}

plugin_status source_case_load(const source_case *item, plugin_runtime *runtime) {
    plugin_transaction *transaction = plugin_transaction_new(runtime);
    source_case_add(item, transaction);
    return plugin_transaction_commit(transaction, ERROR);
}

gboolean source_case_agrees(const source_case *item, float found) {
    if (found != item->value)
        print_error("%s gave %.9g, not %.9g\n", item->path, found, item->value);
    return found == item->value;
}
