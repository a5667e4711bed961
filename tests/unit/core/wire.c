// Reading the fields of messages in place, with GLib's own reader as the judge.
#include "expect.h"

#include "process/wire.h"

#include <string.h>

static GVariant *message_around(const char *text) {
    g_auto(GVariantDict) message = G_VARIANT_DICT_INIT(NULL);
    g_autoptr(GBytes) bytes = g_bytes_new("a\0b", 3);
    g_autoptr(GBytes) nothing = g_bytes_new(NULL, 0);
    gp_put_text(&message, "text", text);
    gp_put_texts(&message, "texts", PLUGIN_STRINGS("", text, "\xb5V"));
    gp_put_texts(&message, "none", (const char *const[]){NULL});
    gp_put_bytes(&message, "bytes", bytes);
    gp_put_bytes(&message, "nothing", nothing);
    gp_put_number(&message, "a number with a long key", G_MAXUINT64 - 1);
    g_variant_dict_insert(&message, "pair", "(st)", text, (guint64)7);
    return gp_message_end(&message);
}

static void assert_reads_back(size_t length) {
    g_autofree char *text = g_strnfill(length, 'x');
    g_autoptr(GVariant) message = message_around(text);
    assert_string_equal(gp_get_text(message, "text"), text);
    g_autofree const char **texts = gp_get_texts(message, "texts");
    assert_true(g_strv_equal(texts, PLUGIN_STRINGS("", text, "\xb5V")));
    g_autofree const char **none = gp_get_texts(message, "none");
    assert_null(none[0]);
    g_autoptr(GBytes) bytes = gp_get_bytes(message, "bytes");
    assert_int_equal(g_bytes_get_size(bytes), 3);
    assert_memory_equal(g_bytes_get_data(bytes, NULL), "a\0b", 3);
    g_autoptr(GBytes) nothing = gp_get_bytes(message, "nothing");
    assert_int_equal(g_bytes_get_size(nothing), 0);
    assert_int_equal(gp_get_number(message, "a number with a long key"), G_MAXUINT64 - 1);
    g_autoptr(GVariant) pair = gp_get_variant(message, "pair", G_VARIANT_TYPE("(st)"));
    g_autoptr(GVariant) expected = g_variant_lookup_value(message, "pair", NULL);
    assert_true(g_variant_equal(pair, expected));
}

// A container's offsets widen as it passes 255 and 65,535 bytes.
UNIT_TEST(fields_read_back_at_every_width_of_offset) {
    for (size_t length = 0; length < 300; length++) {
        assert_reads_back(length);
        assert_reads_back(G_MAXUINT16 / 3 - length);
        assert_reads_back(G_MAXUINT16 + 10 - length);
    }
}

UNIT_TEST(another_key_or_type_reads_as_missing) {
    g_autoptr(GVariant) message = message_around("x");
    for (const char *const *key = PLUGIN_STRINGS("", "a", "tex", "text2", "zz", "texts", "pair");
         *key; key++)
        assert_null(gp_get_text(message, *key));
    assert_int_equal(gp_get_number(message, "text"), 0);
    assert_null(gp_get_variant(message, "pair", G_VARIANT_TYPE("t")));
    assert_string_equal(gp_get_text(message, "bytes"), ""); // it does not end in a NUL

    g_auto(GVariantDict) fields = G_VARIANT_DICT_INIT(NULL);
    g_autoptr(GVariant) empty = gp_message_end(&fields);
    assert_null(gp_get_text(empty, "text"));
}

static void assert_within(const char *data, size_t size, const char *text) {
    assert_true(!text || !*text || (text >= data && text + strlen(text) < data + size));
}

static void read_damaged(const char *original, size_t size, size_t at, char byte) {
    char *data = g_memdup2(original, size);
    data[at] = byte;
    g_autoptr(GVariant) message = g_variant_ref_sink(
        g_variant_new_from_data(G_VARIANT_TYPE_VARDICT, data, size, FALSE, g_free, data));
    assert_within(data, size, gp_get_text(message, "text"));
    g_autofree const char **texts = gp_get_texts(message, "texts");
    for (const char **text = texts; *text; text++)
        assert_within(data, size, *text);
    g_autoptr(GBytes) bytes = gp_get_bytes(message, "bytes");
    assert_true(!bytes || g_bytes_get_size(bytes) < size);
    gp_get_number(message, "a number with a long key");
}

UNIT_TEST(damage_never_leads_outside_the_message) {
    for (const char *const *text = PLUGIN_STRINGS("", "long enough for offsets of two bytes");
         *text; text++) {
        g_autoptr(GVariant) whole = message_around(*text);
        const size_t size = g_variant_get_size(whole);
        for (size_t at = 0; at < size; at++) {
            for (int byte = 0; byte <= G_MAXUINT8; byte++) {
                read_damaged(g_variant_get_data(whole), size, at, (char)byte);
                read_damaged(g_variant_get_data(whole), at + 1, at, (char)byte);
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_read_back_at_every_width_of_offset),
        cmocka_unit_test(another_key_or_type_reads_as_missing),
        cmocka_unit_test(damage_never_leads_outside_the_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
