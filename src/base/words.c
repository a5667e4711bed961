#include "base/words.h"

#include "base/error.h"

#include <string.h>

static gboolean refuse(const char *text, const char *expected, GError **error) {
    enum { SHOWN = 200 };
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)MIN(strlen(text), SHOWN));
    for (char *c = valid; *c; c++) {
        if (g_ascii_iscntrl(*c))
            *c = '?';
    }
    return gp_fail(error, PLUGIN_ERROR_ARGUMENT, "expected %s, found '%s'", expected, valid);
}

static gboolean has_control(const char *text) {
    for (; *text; text++) {
        if (g_ascii_iscntrl(*text) && *text != '\t')
            return TRUE;
    }
    return FALSE;
}

gboolean gp_is_identifier_char(char c) {
    return g_ascii_isalnum(c) || c == '_' || (guchar)c >= 0x80;
}

static const char *skip_identifier(const char *text) {
    if (!g_ascii_isdigit(*text)) {
        while (gp_is_identifier_char(*text))
            text++;
    }
    return text;
}

gboolean gp_check_name(const char *text, GError **error) {
    return (*text && strlen(text) <= 255 && !has_control(text) && !strchr(text, '/') &&
            g_utf8_validate(text, -1, NULL)) ||
           refuse(text, "a name of 1 to 255 bytes of printable UTF-8, without '/'", error);
}

gboolean gp_check_identifier(const char *text, GError **error) {
    return (*text && !*skip_identifier(text) && g_utf8_validate(text, -1, NULL)) ||
           refuse(text, "a C identifier", error);
}

gboolean gp_check_macro(const char *text, GError **error) {
    return g_regex_match_simple("^[A-Za-z_]\\w*(\\([\\w ,.]*\\))?\\z", text, G_REGEX_RAW, 0) ||
           refuse(text, "a macro's name", error);
}

gboolean gp_check_line(const char *text, GError **error) {
    // GCC joins lines even if spaces follow the backslash.
    g_autofree char *trimmed = g_strchomp(g_strdup(text));
    return (!has_control(text) && !g_str_has_suffix(trimmed, "\\")) ||
           refuse(text, "one line that does not end in a backslash", error);
}

gboolean gp_check_fragment(const char *text, GError **error) {
    int round = 0;
    int angle = 0;
    gboolean fine = *text && strlen(text) <= 1024 && g_utf8_validate(text, -1, NULL);
    for (const char *c = text; fine && *c; c++) {
        round += (*c == '(') - (*c == ')');
        angle += (*c == '<') - (*c == '>');
        fine = round >= 0 && angle >= 0 && (*c != ',' || round || angle) &&
               (gp_is_identifier_char(*c) || strchr(" \t()<>[]:,*&-+.", *c));
    }
    return (fine && !round && !angle) || refuse(text, "one C++ name or type", error);
}

gboolean gp_check_path(const char *text, GError **error) {
    return (*text && !has_control(text)) ||
           refuse(text, "a path without control characters", error);
}

gboolean gp_check_compiler(const char *text, GError **error) {
    return g_strv_contains((const char *[]){"auto", "nvrtc", "nvcc", NULL}, text) ||
           refuse(text, "auto, nvrtc or nvcc", error);
}

gboolean gp_check_standard(const char *text, GError **error) {
    return g_str_equal(text, "c++17") || g_str_equal(text, "c++20") ||
           refuse(text, "the standard c++17 or c++20", error);
}
