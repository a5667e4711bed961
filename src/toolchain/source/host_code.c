#include "toolchain/source/host_code.h"

#include "toolchain/source/lexer.h"

#include <string.h>

// Past the "{" of a namespace or of extern "C", whose contents are at namespace scope; else NULL.
static const gp_token *past_opening(const gp_token *t, const gp_token *end) {
    t += gp_token_is(t, "inline") && t + 1 < end;
    if (gp_token_is(t, "extern"))
        return t + 2 < end && t[1].kind == GP_TOKEN_LITERAL && gp_token_is(t + 2, "{") ? t + 3
                                                                                       : NULL;
    if (!gp_token_is(t, "namespace"))
        return NULL;
    while (t < end && (t->kind == GP_TOKEN_IDENTIFIER || gp_token_is(t, ":")))
        t++;
    return t < end && gp_token_is(t, "{") ? t + 1 : NULL;
}

// A declaration ends at a semicolon, or with a function's body.
static const gp_token *past_declaration(const gp_token *t, const gp_token *end) {
    const gboolean type = gp_token_is(t, "typedef") || gp_token_is(t, "struct") ||
                          gp_token_is(t, "class") || gp_token_is(t, "union");
    gboolean function = FALSE;
    for (int depth = 0; t < end; t++) {
        function |= !depth && !type && gp_token_is(t, "(");
        depth +=
            t->kind != GP_TOKEN_MARK ? 0 : !!strchr("({[", *t->start) - !!strchr(")}]", *t->start);
        const gboolean continues =
            t + 1 < end && t[1].kind == GP_TOKEN_MARK && strchr(",;{(", *t[1].start);
        if (depth <= 0 && (gp_token_is(t, ";") || (function && gp_token_is(t, "}") && !continues)))
            return t + 1;
    }
    return end;
}

// Constants and assertions are for the device too. Without a specialisation, the code would still
// compile, and mean something else.
static gboolean may_be_left_out(const gp_token *first, const gp_token *end) {
    static const char *const kept_words[] = {"__device__",   "__global__",  "__constant__",
                                             "__shared__",   "__managed__", "constexpr",
                                             "static_assert"};
    const gboolean is_template = gp_token_is(first, "template");
    for (const gp_token *t = first; t < end; t++) {
        for (size_t i = 0; i < G_N_ELEMENTS(kept_words); i++) {
            if (gp_token_is(t, kept_words[i]))
                return FALSE;
        }
        if (g_str_has_prefix(t->start, "PLUGIN_") || (is_template && gp_token_is(t, "struct")) ||
            (is_template && t == first + 2 && gp_token_is(t, ">")))
            return FALSE;
    }
    return TRUE;
}

static gboolean covers_a_place(const gp_token *first, const gp_token *last, const char *path,
                               const char *const *places) {
    for (; *places; places++) {
        char *file = NULL;
        const guint64 line = g_ascii_strtoull(*places, &file, 10);
        if (line >= first->line && line <= last->line && *file && g_str_equal(file + 1, path))
            return TRUE;
    }
    return FALSE;
}

void gp_blank_host_code(char *text, const char *path, const char *const *places, GArray *blanked) {
    g_autoptr(GArray) tokens = gp_lex(text);
    if (!tokens->len)
        return;
    const gp_token *t = &g_array_index(tokens, gp_token, 0);
    const gp_token *const end = t + tokens->len;
    while (t < end) {
        const gp_token *next =
            t->kind == GP_TOKEN_DIRECTIVE || gp_token_is(t, "}") ? t + 1 : past_opening(t, end);
        if (next) {
            t = next;
            continue;
        }
        next = past_declaration(t, end);
        const gboolean goes = covers_a_place(t, next - 1, path, places) && may_be_left_out(t, next);
        if (goes && blanked)
            g_array_append_val(blanked, t->line);
        for (; t < next; t++) {
            for (guint i = 0; goes && t->kind != GP_TOKEN_DIRECTIVE && i < t->length; i++) {
                if (t->start[i] != '\n')
                    text[t->start - text + i] = ' ';
            }
        }
    }
}
