// Elements of every kind reach a function, and come back, as its own compiler laid them out.
#include "views.h"

#include <string.h>

enum { COUNT = 301 };
static const layout row = {1, {COUNT}};

static void half_bfloat16_and_bool(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    load_input(runtime, "types.cu");
    g_autoptr(view) x = view_new(runtime, TYPE(FLOAT, 16), row);
    g_autoptr(view) negate = view_new(runtime, TYPE(BOOL, 8), row);
    g_autoptr(view) out = view_new(runtime, TYPE(BFLOAT, 16), row);
    for (int i = 0; i < COUNT; i++) {
        const int fraction = i % 128; // x is 1 + fraction / 128
        AT(guint16, x, &row, i) = (guint16)(0x3c00 + 8 * fraction);
        AT(bool, negate, &row, i) = i % 3 == 0;
        AT(guint16, out, &row, i) = (guint16)((i % 3 ? 0x3e80 : 0xbe80) + fraction);
    }
    view_upload(x);
    view_upload(negate);
    ASSERT_OK(
        plugin_array_map(runtime, test_slot(runtime, "scale"),
                         ARRAYS(x->array, SCALAR(TYPE(FLOAT, 64), &(double){0.25}), negate->array),
                         &out->array, 1, NULL, ERROR));
    view_check(out, 0);
}

static void pairs_of_halves(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    load_input(runtime, "types.cu");
    g_autoptr(view) pairs = view_new(runtime, (plugin_array_type){PLUGIN_TYPE_FLOAT, 16, 2}, row);
    ASSERT_OK(plugin_array_map(runtime, test_slot(runtime, "swap"), &pairs->array, 1, &pairs->array,
                               1, NULL, ERROR));
    for (int i = 0; i < COUNT; i++) {
        guint32 *pair = view_at(pairs, &row, i);
        *pair = *pair << 16 | *pair >> 16;
    }
    view_check(pairs, 0);
}

static void complex_numbers(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    load_input(runtime, "types.cu");
    g_autoptr(view) z = view_new(runtime, TYPE(COMPLEX, 64), row);
    g_autoptr(view) out = view_new(runtime, TYPE(COMPLEX, 128), row);
    for (int i = 0; i < COUNT; i++) {
        memcpy(view_at(z, &row, i), (float[]){(float)i, 5}, 2 * sizeof(float));
        memcpy(view_at(out, &row, i), (double[]){2 * i - 15, 3 * i + 10}, 2 * sizeof(double));
    }
    view_upload(z);
    ASSERT_OK(plugin_array_map(runtime, test_slot(runtime, "turn"),
                               ARRAYS(z->array, SCALAR(TYPE(COMPLEX, 128), ((double[]){2, 3}))),
                               &out->array, 1, NULL, ERROR));
    view_check(out, 0);
}

static void pointers_enums_and_rare_integers(void **state) {
    const int table[] = {10, 20, 30, 40, 50};
    plugin_runtime *runtime = test_runtime(state);
    load_input(runtime, "types.cu");
    void *uploaded = test_upload(runtime, table, sizeof table);
    g_autoptr(view) step = view_new(runtime, TYPE(INT, 8), row);
    g_autoptr(view) at = view_new(runtime, TYPE(INT, 16), row);
    g_autoptr(view) out = view_new(runtime, TYPE(INT, 128), row);
    for (int i = 0; i < COUNT; i++) {
        const int direction = i % 2 ? 1 : -1;
        const int place = 1 + i % 3;
        AT(gint8, step, &row, i) = (gint8)direction;
        AT(gint16, at, &row, i) = (gint16)place;
        memcpy(view_at(out, &row, i), (gint64[]){place, 60000L * table[place + direction]}, 16);
    }
    view_upload(step);
    view_upload(at);
    ASSERT_OK(plugin_array_map(runtime, test_slot(runtime, "look_up"),
                               ARRAYS(SCALAR(TYPE(OPAQUE, 64), &uploaded), step->array, at->array,
                                      SCALAR(TYPE(INT, 32), &(int){60000})),
                               &out->array, 1, NULL, ERROR));
    view_check(out, 0);
    plugin_free(runtime, uploaded);
}

typedef struct particle {
    char tag;
    float place[3];
    double mass;
    short history[3];
    _Alignas(16) int flags;
} particle;

static void structs_with_bases_arrays_and_padding(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    load_input(runtime, "types.cu");
    g_autoptr(view) particles = view_new(runtime, STRUCT(particle), row);
    g_autoptr(view) by = view_new(runtime, (plugin_array_type){PLUGIN_TYPE_FLOAT, 32, 3}, row);
    for (int i = 0; i < COUNT; i++) {
        AT(particle, particles, &row, i) = (particle){(char)(i % 100), {1, 2, 3}, i, {7, 8, 9}, -i};
        memcpy(view_at(by, &row, i), (float[]){(float)i, 10, (float)-i}, 3 * sizeof(float));
    }
    view_upload(particles);
    view_upload(by);
    ASSERT_OK(plugin_array_map(runtime, test_slot(runtime, "push"),
                               ARRAYS(particles->array, by->array), &particles->array, 1, NULL,
                               ERROR));
    view_download(particles);
    for (int i = 0; i < COUNT; i++) {
        const particle *p = view_at(particles, &row, i);
        assert_memory_equal(p->place, ((float[]){1 + (float)i, 12, 3 - (float)i}), sizeof p->place);
        assert_memory_equal(p->history, ((short[]){7, 8, (short)(i % 100)}), sizeof p->history);
        ASSERT_EQUAL(p->mass, 2 * i);
        assert_int_equal(p->tag, i % 100);
        assert_int_equal(p->flags, 1 - i);
    }
}

static void a_struct_of_three_bytes_is_reduced(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    load_input(runtime, "types.cu");
    g_autoptr(view) in = view_new(runtime, STRUCT(char[3]), row);
    g_autoptr(view) out = view_new(runtime, STRUCT(char[3]), (layout){0});
    ASSERT_OK(plugin_array_reduce(runtime, test_slot(runtime, "lighter"), &in->array, 1,
                                  &out->array, NULL, ERROR));
    guint8 *total = memset(view_at(out, &row, 0), 0, 3);
    for (int i = 0; i < COUNT; i++) {
        const guint8 *next = view_at(in, &row, i);
        total[0] = MAX(total[0], next[0]);
        total[1] += next[1];
        total[2] = next[2];
    }
    view_check(out, 0);
}

static void a_union_is_only_bytes(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    load_input(runtime, "types.cu");
    const plugin_slot slot = test_slot(runtime, "last_byte");
    const plugin_array_signature *signature = NULL;
    ASSERT_OK(plugin_array_signature_of(runtime, slot, &signature, ERROR));
    assert_int_equal(signature->inputs[0]->member_count, 0);
    g_autoptr(view) in = view_new(runtime, STRUCT(guint32), row);
    g_autoptr(view) out = view_new(runtime, TYPE(UINT, 8), row);
    ASSERT_OK(plugin_array_map(runtime, slot, &in->array, 1, &out->array, 1, NULL, ERROR));
    for (int i = 0; i < COUNT; i++)
        AT(guint8, out, &row, i) = (guint8)(AT(guint32, in, &row, i) >> 24);
    view_check(out, 0);
}

static void describe(GString *text, const plugin_element *element) {
    g_string_append_printf(text, "%s %u:%u:%u", element->type_name, element->type.code,
                           element->type.bits, element->type.lanes);
    for (size_t i = 0; i < element->member_count; i++) {
        const plugin_element *member = element->members[i];
        g_string_append_printf(text, "%s%s[%zu]@%zu ", i ? ", " : " {", member->name, member->count,
                               member->offset);
        describe(text, member);
    }
    g_string_append(text, element->member_count ? "}" : "");
}

static void a_signature_tells_the_members(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    load_input(runtime, "types.cu");
    const plugin_array_signature *push = NULL;
    ASSERT_OK(plugin_array_signature_of(runtime, test_slot(runtime, "push"), &push, ERROR));
    assert_int_equal(push->input_count, 2);
    assert_int_equal(push->output_count, 1);
    assert_int_equal(push->outputs[0]->size, sizeof(particle));
    assert_int_equal(push->outputs[0]->alignment, 16);
    g_autoptr(GString) text = g_string_new(NULL);
    describe(text, push->outputs[0]);
    assert_string_equal(text->str,
                        "Particle 3:8:48 {tag[1]@0 char 0:8:1, place[1]@4 float3 3:8:12 {x[1]@0 "
                        "float 2:32:1, y[1]@4 float 2:32:1, z[1]@8 float 2:32:1}, mass[1]@16 "
                        "double 2:64:1, history[3]@24 short 0:16:1, flags[1]@32 int 0:32:1}");
    const plugin_array_signature *turn = NULL;
    ASSERT_OK(plugin_array_signature_of(runtime, test_slot(runtime, "turn"), &turn, ERROR));
    assert_int_equal(turn->outputs[0]->type.code, PLUGIN_TYPE_COMPLEX);
    assert_int_equal(turn->outputs[0]->type.bits, 128);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(half_bfloat16_and_bool),
        TEST(pairs_of_halves),
        TEST(complex_numbers),
        TEST(pointers_enums_and_rare_integers),
        TEST(structs_with_bases_arrays_and_padding),
        TEST(a_struct_of_three_bytes_is_reduced),
        TEST(a_union_is_only_bytes),
        TEST(a_signature_tells_the_members),
    };
    return RUN_TESTS(tests);
}
