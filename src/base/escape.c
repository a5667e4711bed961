#include "base/escape.h"

static gboolean is_plain(gunichar character) {
    if (!g_unichar_validate(character))
        return FALSE;
    const GUnicodeType type = g_unichar_type(character);
    return character == '\t' || (type != G_UNICODE_CONTROL && type != G_UNICODE_LINE_SEPARATOR &&
                                 type != G_UNICODE_PARAGRAPH_SEPARATOR);
}

char *gp_escape(const char *text, const char *newline) {
    GString *safe = g_string_new(NULL);
    while (*text) {
        const gunichar character = g_utf8_get_char_validated(text, -1);
        if (character == '\n')
            g_string_append(safe, newline);
        else if (is_plain(character))
            g_string_append_unichar(safe, character);
        else
            g_string_append_printf(safe, "\\x%02x", (guchar)*text);
        text = is_plain(character) ? g_utf8_next_char(text) : text + 1;
    }
    return g_string_free(safe, FALSE);
}
