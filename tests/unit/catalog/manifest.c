// Reading a manifest, a directory or a plugin once.
#include "harness.h"

#include <string.h>

static GPtrArray *parse(harness *h, const char *text) {
    GPtrArray *changes = gp_changes_new();
    g_autoptr(GError) error = NULL;
    if (!gp_catalog_read_manifest(text, h->fixture->directory, &h->limits, changes, &error))
        fail_msg("%s", error->message);
    return changes;
}

static void expect_refusal(harness *h, const char *text, plugin_status status, const char *words) {
    g_autoptr(GPtrArray) changes = gp_changes_new();
    g_autoptr(GError) error = NULL;
    if (gp_catalog_read_manifest(text, h->fixture->directory, &h->limits, changes, &error))
        fail_msg("accepted: %s", text);
    ASSERT_CONTAINS(error->message, words);
    assert_int_equal(error->code, status);
    assert_int_equal(changes->len, 0);
}

static const gp_change *at(const GPtrArray *changes, guint index) {
    assert_true(index < changes->len);
    return changes->pdata[index];
}

static void every_section_becomes_changes(void **state) {
    harness *h = *state;
    save(h, "models/lif.cu", "");
    g_autoptr(GPtrArray) changes =
        parse(h, "version: 1\n"
                 "dispatcher: [network.cu]\n"
                 "interfaces:\n"
                 "  neuron_model: {header: neuron.h}\n"
                 "  rule: float(float)\n"
                 "directories: [{path: models, interface: neuron_model, include_paths: lib}]\n"
                 "plugins:\n"
                 "  - source: rules/stdp.cu\n"
                 "    functions: {stdp: rule, other: }\n"
                 "    defines: [DEBUG]\n"
                 "    variables: {rate: 0.010, grid: [[1, 0x10], [1e3, -.5]]}\n"
                 "    checks: [{call: stdp, with: [0, 1.50], expect: 0.01}]\n"
                 "    max_registers: 32\n"
                 "    fast_math: true\n"
                 "  - {name: twice, code: 'text'}\n"
                 "instances: {slow: {function: stdp, parameters: {tau: [20, 30]}}}\n"
                 "slots: {learning: {bind: stdp, inline: true}, a: slow, b: , c: {inline: false}}\n"
                 "variables: {dt: 0.10, stdp/x: ~}\n");
    assert_string_equal(describe(h, changes),
                        "interface neuron_model, interface rule, dispatcher network, load stdp, "
                        "load twice, instance slow=stdp, bind learning=stdp, inline learning=true, "
                        "bind a=slow, bind b=NULL, inline c=false, set dt=0.10, set stdp/x=NULL, "
                        "load lif");
    assert_string_equal(at(changes, 0)->interface->header, path_of(h, "neuron.h"));
    assert_string_equal(at(changes, 1)->interface->signature, "float(float)");
    assert_string_equal(at(changes, 3)->path, path_of(h, "rules/stdp.cu"));
    const gp_location *origin = at(changes, 3)->origin;
    assert_string_equal(origin->file, "<manifest>");
    assert_true(origin->line == 8 && origin->column == 5);
    const plugin_load_options *options = at(changes, 3)->options;
    assert_string_equal(options->functions[0].value, "rule");
    assert_null(options->functions[1].value);
    assert_string_equal(options->defines[0].name, "DEBUG");
    assert_string_equal(options->variables[0].value, "0.010");
    assert_string_equal(options->variables[1].value, "1, 0x10, 1e3, -.5");
    assert_string_equal(options->checks[0].with, "0, 1.50");
    assert_int_equal(options->max_registers, 32);
    assert_true(options->fast_math);
    assert_null(at(changes, 4)->path);
    assert_string_equal(at(changes, 4)->text, "text");
    assert_string_equal(at(changes, 5)->parameters[0].value, "20, 30");
    assert_string_equal(at(changes, 13)->options->interface, "neuron_model");
    assert_string_equal(at(changes, 13)->options->include_paths[0], path_of(h, "lib"));
}

static void an_interface_may_be_just_its_header(void **state) {
    g_autoptr(GPtrArray) changes = parse(*state, "version: 1\ninterfaces: {a: my/ray.h, b: b.cuh}");
    assert_string_equal(at(changes, 0)->interface->header, path_of(*state, "my/ray.h"));
    assert_null(at(changes, 0)->interface->signature);
    assert_string_equal(at(changes, 1)->interface->header, path_of(*state, "b.cuh"));
}

static void spellings_agree(void **state) {
    harness *h = *state;
    static const char *const spellings[] = {
        "version: 1\nplugins:\n  - source: größe/é.cu\n    defines:\n      N: 2\n",
        "\xEF\xBB\xBFversion: 1\r\nplugins:\r\n- source: größe/é.cu\r\n  defines: {N: 2}\r\n",
        "%YAML 1.1\n---\n# note\nplugins: [{source: 'größe/é.cu', defines: {N: \"2\"}}] # x\n"
        "version: 1\n...\n",
        "version: 1\nplugins: [{source: ./größe//é.cu, defines: {N: !!str 2}, keep: }]\nslots:",
        "{\"version\":1,\"plugins\":[{\"source\":\"gr\\u00f6\\u00dfe\\/"
        "é.cu\",\"defines\":{\"N\":2}}]}",
        "{\r\n\t\"version\": 1,\r\n\t\"plugins\": [\r\n\t\t{\"source\": \"größe/é.cu\",\r\n"
        "\t\t\"defines\": {\"N\":\t2}}\r\n\t]\r\n}\r\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        g_autoptr(GPtrArray) changes = parse(h, spellings[i]);
        assert_string_equal(describe(h, changes), "load é");
        assert_string_equal(at(changes, 0)->path, path_of(h, "größe/é.cu"));
        assert_string_equal(at(changes, 0)->options->defines[0].value, "2");
    }
}

static void json_carries_any_text(void **state) {
    g_autoptr(GPtrArray) changes =
        parse(*state, "{\"version\": 1, \"plugins\": [{\"name\": \"null\", \"code\": "
                      "\"\\ud83d\\ude00 😀 \\\\ud83d\\\\ude00 \x7f \xC2\x85 \xE2\x80\xA8 \\n\"}]}");
    assert_string_equal(at(changes, 0)->name, "null");
    assert_string_equal(at(changes, 0)->text, "😀 😀 \\ud83d\\ude00 \x7f \xC2\x85 \xE2\x80\xA8 \n");
}

static void json_may_have_any_blanks_between_its_tokens(void **state) {
    g_autoptr(GPtrArray) changes =
        parse(*state, "\t\n\t{\t\"version\"\t\r\n\t:\n1.0,\"plugins\"\n:[{\"name\":\"a\",\n"
                      "\"code\"\n\n:\t\"\\t\\\"  :\"}]}\t\n\t\n");
    assert_string_equal(at(changes, 0)->text, "\t\"  :");
    expect_refusal(*state, "\t{\"version\"\n\t: 1, \"plugin\": []}", PLUGIN_ERROR_SOURCE,
                   ":2:7: error: unknown key");
}

static void anchors_and_merge_keys_share_options(void **state) {
    g_autoptr(GPtrArray) changes =
        parse(*state, "version: 1\n"
                      "plugins:\n"
                      "  - &a {source: a.cu, stack: &n 64, fast_math: true}\n"
                      "  - &b {source: b.cu, stack: 32, max_registers: *n}\n"
                      "  - {<<: [*a, *b], source: c.cu}\n"
                      "  - {source: d.cu, <<: *b}\n");
    assert_string_equal(describe(*state, changes), "load a, load b, load c, load d");
    assert_int_equal(at(changes, 2)->options->stack, 64);
    assert_int_equal(at(changes, 2)->options->max_registers, 64);
    assert_true(at(changes, 2)->options->fast_math);
    assert_int_equal(at(changes, 3)->options->stack, 32);
}

static void mistakes_have_a_place_and_a_cause(void **state) {
#define V "version: 1\n"
    static const char *const mistakes[][2] = {
        {"", "<manifest>:1:1: error: the manifest is empty"},
        {"[1]", ":1:1: error: expected a map, found a list"},
        {"plugins: []", ":1:1: error: the manifest needs 'version: 1'"},
        {"novel: 1\nversion: 2", ":2:10: error: manifest version 2 needs a newer gpuplug"},
        {"version: one", ":1:10: error: expected the version number 1, found 'one'"},
        {"verison: 1", ":1:1: error: unknown key 'verison'; did you mean 'version'?"},
        {V "plugins: [{source: é.cu, defnes: }]", ":2:26: error: unknown key 'defnes'; did you"},
        {V "slots: {a: {zzz: 1}}", ":2:13: error: unknown key 'zzz'; the keys here are bind, in"},
        {V "\"a\\nb: error: c\": 1", "unknown key 'a?b: error: c'"},
        {V "slots:\n  a: b\n  'a': c", ":4:3: error: duplicate key 'a'; the first is on line 3"},
        {V "plugins: [x/a.cu, y/a.cu]", ":2:19: error: duplicate name 'a'; give one another"},
        {V "plugins: [x/a.cu, y/a.cu]", "\n<manifest>:2:11: note: the first is here"},
        {V "dispatcher: a.o\nplugins: a.cu", ":3:10: error: duplicate name 'a'"},
        {V "directories: [a, ./a/]", ":2:18: error: duplicate directory"},
        {V "directories: [{path: a, name: b}]", ":2:15: error: a directory takes no 'name'"},
        {V "directories: [{stack: 64}]", ":2:15: error: a directory needs 'path'"},
        {V "plugins: [{code: x}]", ":2:11: error: this entry needs 'source', or 'code' and 'name'"},
        {V "plugins: {source: a.cu}", ":2:10: error: expected a list, found a map"},
        {V "plugins: [{source: a, fast_math: yes}]", ":2:34: error: expected true or false"},
        {V "plugins: [{source: a, max_registers: 8}]", ":2:38: error: expected a number from 24"},
        {V "plugins: [{source: a, stack: -1}]", ":2:30: error: expected a number from 16"},
        {V "plugins: [{source: a, defines: [A=1]}]", ":2:33: error: expected a macro's name"},
        {V "plugins: [{source: a, defines: {A: \"1\\n2\"}}]", ":2:36: error: expected one line"},
        {V "plugins: [{source: a, variables: [x]}]", ":2:34: error: expected a map of names"},
        {V "plugins: [{source: a, variables: {x: }}]", "expected a value or a list of values"},
        {V "plugins: [{source: a, checks: [{call: f}]}]", ":2:32: error: a check needs either"},
        {V "plugins: [\"a\\0.cu\"]", ":2:11: error: text cannot hold a NUL"},
        {V "interfaces: {a-b: f()}", ":2:14: error: expected a C identifier"},
        {V "interfaces: {a: {}}", ":2:14: error: the interface 'a' needs a signature or a header"},
        {V "interfaces: {a: f(int, int)}", ":2:17: error: expected one C++ name or type"},
        {V "interfaces: {a: {signature: f(int, int)}}", "quote text that has a comma"},
        {V "dispatcher: [{source: a, kernels: [k<int, 3>]}]", "quote text that has a comma"},
        {V "plugins: [{source: a, defines: {A: max(1, 2)}}]", "quote text that has a comma"},
        {V "instances: {a: {}}", ":2:13: error: the instance 'a' needs 'function'"},
        {V "slots: {[a]: b}", ":2:9: error: expected a key, found a list"},
        {V "slots: {<<: a}", ":2:13: error: expected a map to merge"},
        {V "slots: &a {b: *a}", ":2:15: error: no value with the anchor 'a'"},
        {V "slots: !include a", ":2:8: error: unknown tag '!include'"},
        {V "---\n" V, ":3:1: error: a manifest is one document"},
        {V "plugins: [a\n", "flow sequence that starts on line 2"},
        {V "plugins:\n\t- a", ":3:1: error: found character that cannot start any token"},
        {V "plugins:\n\t- a", "<manifest>:3: note: this line has a tab in its indentation"},
        {"version:\xC2\xA0"
         "1\n# x\nslots: {}",
         "<manifest>:1: note: this line has a no-break space"},
        {V "# é \xFF", ":2:5: error: invalid leading UTF-8 octet"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++)
        expect_refusal(*state, mistakes[i][0], PLUGIN_ERROR_SOURCE, mistakes[i][1]);
    expect_refusal(*state, V "plugins: a.cu\ndirectories: nowhere", PLUGIN_ERROR_NOT_FOUND,
                   "<manifest>:3:14: note: it is named here");
}

static void limits_stop_it_early(void **state) {
    harness *h = *state;
    g_autofree char *deep = g_strnfill(1000000, '[');
    expect_refusal(h, deep, PLUGIN_ERROR_LIMIT,
                   ":1:33: error: the manifest passes the limit of 32");

    g_autoptr(GString) wide = g_string_new("- &a0 [x]\n");
    g_autoptr(GString) tall = g_string_new("- &a0 [x]\n");
    for (int i = 0; i < 40; i++) {
        g_string_append_printf(wide, "- &a%d [*a%d, *a%d, *a%d]\n", i + 1, i, i, i);
        g_string_append_printf(tall, "- &a%d [*a%d]\n", i + 1, i);
    }
    expect_refusal(h, wide->str, PLUGIN_ERROR_LIMIT, "1000000 values, with aliases expanded");
    expect_refusal(h, tall->str, PLUGIN_ERROR_LIMIT, "32 levels of nesting");

    h->limits.manifest_depth = 1000000000;
    expect_refusal(h, deep, PLUGIN_ERROR_LIMIT, "500 levels of nesting");
    h->limits.manifest_bytes = 50;
    expect_refusal(h, deep, PLUGIN_ERROR_LIMIT, "it has 1000000 bytes, and the limit is 50");
    expect_refusal(h, "[&a 01234567890123456789, *a, *a]", PLUGIN_ERROR_LIMIT, "50 bytes, with");
}

static void a_directory_gives_its_plugins_in_order(void **state) {
    harness *h = *state;
    shell(h, "mkdir -p d/sub.cu; cd d; touch b.cu a.cu a.h .hidden.cu a.cu~ '#a.cu#' sub.cu/c.cu;"
             "ln -s a.cu linked.cu; ln -s nothing dangling.cu");
    g_autoptr(GPtrArray) changes = gp_changes_new();
    const plugin_load_options options = {.size = sizeof options, .stack = 64};
    assert_true(gp_catalog_read_path(path_of(h, "d"), &options, &h->limits, changes, NULL));
    assert_true(gp_catalog_read_path(path_of(h, "d/sub.cu/c.cu"), NULL, &h->limits, changes, NULL));
    assert_string_equal(describe(h, changes), "load a, load b, load linked, load c");
    assert_int_equal(at(changes, 1)->options->stack, 64);
}

static void a_manifest_file_takes_the_callers_defines(void **state) {
    harness *h = *state;
    shell(h, "mkdir m; touch m/a.cu m/b.cu m/k.cu");
    save(h, "m/p.YML",
         V "dispatcher: k.cu\ndirectories: .\n"
           "plugins: [{source: b.cu, defines: {N: 1, M: 2}, include_paths: [own]}]");
    const plugin_load_options options = {.size = sizeof options,
                                         .defines = (const plugin_pair[]){{"N", "3"}, {0}},
                                         .include_paths = PLUGIN_STRINGS("/given"),
                                         .stack = 64};
    g_autoptr(GPtrArray) changes = gp_changes_new();
    assert_true(gp_catalog_read_path(path_of(h, "m/p.YML"), &options, &h->limits, changes, NULL));
    assert_string_equal(describe(h, changes), "dispatcher k, load b, load a");
    const plugin_load_options *own = at(changes, 1)->options;
    assert_string_equal(own->defines[0].name, "M");
    assert_string_equal(own->defines[1].value, "3");
    assert_null(own->defines[2].name);
    assert_string_equal(own->include_paths[0], "/given");
    assert_string_equal(own->include_paths[1], path_of(h, "m/own"));
    assert_int_equal(own->stack, 0);
    assert_string_equal(at(changes, 2)->options->defines[0].value, "3");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CATALOG_TEST(every_section_becomes_changes),
        CATALOG_TEST(an_interface_may_be_just_its_header),
        CATALOG_TEST(spellings_agree),
        CATALOG_TEST(json_carries_any_text),
        CATALOG_TEST(json_may_have_any_blanks_between_its_tokens),
        CATALOG_TEST(anchors_and_merge_keys_share_options),
        CATALOG_TEST(mistakes_have_a_place_and_a_cause),
        CATALOG_TEST(limits_stop_it_early),
        CATALOG_TEST(a_directory_gives_its_plugins_in_order),
        CATALOG_TEST(a_manifest_file_takes_the_callers_defines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
