// Keeps docs/manifest.schema.json and docs/manifest.md in step with the parser.
#include "harness.h"

#include "catalog/manifest.h"

#include <jansson.h>
#include <string.h>

// A kind of map in the schema, a manifest with "@" where one goes, and the least that it needs.
typedef struct place {
    const char *schema, *manifest, *least;
} place;

static const place places[] = {
    {"#", "@", "{\"version\": 1}"},
    {"#/definitions/source", "{version: 1, plugins: [@]}", "{\"source\": \"a\"}"},
    {"#/definitions/source", "{version: 1, dispatcher: [@]}", "{\"name\": \"a\", \"code\": \"\"}"},
    {"#/definitions/directory", "{version: 1, directories: [@]}", "{\"path\": \"a\"}"},
    {"#/definitions/interface", "{version: 1, interfaces: {a: @}}", "{\"header\": \"a\"}"},
    {"#/definitions/check", "{version: 1, plugins: [{source: a, checks: [@]}]}", "{\"expect\": 1}"},
    {"#/definitions/instance", "{version: 1, instances: {a: @}}", "{\"function\": \"a\"}"},
    {"#/definitions/slot", "{version: 1, slots: {a: @}}", "{}"},
};

static const char *read_manual(const harness *h) {
    return test_read(h->fixture, test_source_path("docs", "manifest.md"));
}

static json_t *read_schema(void) {
    json_t *schema = json_load_file(test_source_path("docs", "manifest.schema.json"),
                                    JSON_REJECT_DUPLICATES, NULL);
    assert_non_null(schema);
    return schema;
}

static json_t *follow(json_t *schema, const char *pointer) {
    g_auto(GStrv) parts = g_strsplit(pointer, "/", 0);
    for (char **part = parts + 1; *part; part++)
        schema = json_object_get(schema, *part);
    assert_non_null(schema);
    return schema;
}

// The parser's complaint about `key` with `value` at a place, or NULL.
static char *complaint(harness *h, const place *p, const char *key, json_t *value) {
    json_auto_t *map = json_loads(g_str_equal(key, "self_test") ? "{}" : p->least, 0, NULL);
    json_object_set(map, key, value);
    g_autofree char *json = json_dumps(map, 0);
    g_autoptr(GString) text = g_string_new(p->manifest);
    g_string_replace(text, "@", json, 1);
    g_autoptr(GError) error = NULL;
    g_autoptr(gp_plan) plan = gp_manifest_parse(text->str, "m", "/", NULL, &h->limits, &error);
    return plan ? NULL : g_strdup(error->message);
}

// Takes `value`.
static void expect(harness *h, const place *p, const char *key, json_t *value, gboolean valid) {
    json_auto_t *taken = value;
    g_autofree char *message = complaint(h, p, key, taken);
    if ((message == NULL) != valid)
        fail_msg("%s: the schema %s %s: %s, and the parser says: %s", p->schema,
                 valid ? "allows" : "forbids", key, json_dumps(taken, JSON_ENCODE_ANY),
                 message ? message : "nothing");
}

static void both_have_the_same_keys(void **state) {
    json_auto_t *schema = read_schema();
    const char *manual = read_manual(*state);
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        json_t *map = follow(schema, places[i].schema);
        json_t *properties = json_object_get(map, "properties");
        assert_true(json_is_false(json_object_get(map, "additionalProperties")));
        static const char intro[] = "the keys here are ";
        g_autofree char *message = complaint(*state, &places[i], "??????", json_null());
        ASSERT_CONTAINS(message, intro);
        g_auto(GStrv) keys = g_strsplit(strstr(message, intro) + strlen(intro), ", ", 0);
        for (char **key = keys; *key; key++) {
            if (!json_object_get(properties, *key))
                fail_msg("%s lacks '%s'", places[i].schema, *key);
            g_autofree char *quoted = g_strdup_printf("`%s`", *key);
            ASSERT_CONTAINS(manual, quoted);
        }
        assert_int_equal(json_object_size(properties), g_strv_length(keys));
    }
}

static gboolean allows(json_t *property, const char *type) {
    json_t *types = json_object_get(property, "type");
    for (size_t i = 0; i < json_array_size(types); i++) {
        if (g_str_equal(json_string_value(json_array_get(types, i)), type))
            return TRUE;
    }
    return FALSE;
}

static void check_property(harness *h, const place *p, const char *key, json_t *property) {
    json_t *examples = json_object_get(property, "examples");
    assert_true(json_is_false(property) || json_array_size(examples));
    for (size_t i = 0; i < json_array_size(examples); i++)
        expect(h, p, key, json_incref(json_array_get(examples, i)), TRUE);

    expect(h, p, key, json_array(), allows(property, "array"));
    expect(h, p, key, json_object(), allows(property, "object"));
    expect(h, p, key, json_true(), allows(property, "boolean"));
    if (!json_object_get(property, "enum"))
        expect(h, p, key, json_string("a"), allows(property, "string"));

    const json_int_t most = json_integer_value(json_object_get(property, "maximum"));
    if (most) {
        json_t *range = json_array_get(json_object_get(property, "anyOf"), 0);
        const json_int_t least = json_integer_value(json_object_get(range, "minimum"));
        expect(h, p, key, json_integer(least - 1), FALSE);
        expect(h, p, key, json_integer(least), TRUE);
        expect(h, p, key, json_integer(most), TRUE);
        expect(h, p, key, json_integer(most + 1), FALSE);
    }
}

static void both_take_the_same_values(void **state) {
    json_auto_t *schema = read_schema();
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        json_t *properties = json_object_get(follow(schema, places[i].schema), "properties");
        for (void *at = json_object_iter(properties); at;
             at = json_object_iter_next(properties, at)) {
            json_t *property = json_object_iter_value(at);
            const char *pointer = json_string_value(json_object_get(property, "$ref"));
            check_property(*state, &places[i], json_object_iter_key(at),
                           pointer ? follow(schema, pointer) : property);
        }
    }
}

static void the_manuals_examples_parse(void **state) {
    const harness *h = *state;
    const char *manual = read_manual(*state);
    g_auto(GStrv) blocks = g_strsplit(manual, "```yaml\n", 0);
    assert_true(g_strv_length(blocks) > 1);
    for (char **block = blocks + 1; *block; block++) {
        *strstr(*block, "```") = '\0';
        g_autoptr(GError) error = NULL;
        g_autoptr(gp_plan) plan = gp_manifest_parse(*block, "m", "/", NULL, &h->limits, &error);
        if (!plan)
            fail_msg("%s\n%s", error->message, *block);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CATALOG_TEST(both_have_the_same_keys),
        CATALOG_TEST(both_take_the_same_values),
        CATALOG_TEST(the_manuals_examples_parse),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
