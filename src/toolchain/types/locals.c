#include "toolchain/types/locals.h"

#include "toolchain/source/lexer.h"

#include <string.h>

static gboolean is_mark(const gp_token *t, const char *marks) {
    return t->kind == GP_TOKEN_MARK && strchr(marks, *t->start);
}

// Returns the semicolon that ends the declaration, or NULL if it defines a function.
static const gp_token *read_declaration(const gp_token *t, const gp_token *end,
                                        const char *const *names, GString *probes) {
    int depth = 0;
    gboolean initialiser = FALSE;
    for (t++; t < end && depth >= 0; t++) {
        if (!depth && is_mark(t, ";"))
            return t;
        if (!depth && !initialiser && is_mark(t, "{") && is_mark(t - 1, ")"))
            return NULL;
        if (!depth && is_mark(t, "=,"))
            initialiser = is_mark(t, "=");
        depth += is_mark(t, "([{") - is_mark(t, ")]}");
        // Inside brackets, only as in `float (*name)(float)`.
        const gboolean declarator = !depth || (is_mark(t - 1, "*") && is_mark(t - 2, "("));
        if (t->kind != GP_TOKEN_IDENTIFIER || initialiser || !declarator)
            continue;
        g_autofree char *name = g_strndup(t->start, t->length);
        if (g_strv_contains(names, name))
            g_string_append_printf(probes, " GPUPLUG_PROBE_LOCAL(%s)", name);
    }
    return NULL;
}

char *gp_probe_locals(const char *text, const char *const *names) {
    GString *out = g_string_new(NULL);
    g_autoptr(GArray) tokens = gp_lex(text);
    const char *copied = text;
    int depth = 0;
    for (guint i = 0; i < tokens->len; i++) {
        const gp_token *t = &g_array_index(tokens, gp_token, i);
        depth += is_mark(t, "{") - is_mark(t, "}");
        if (depth <= 0 || t->start < copied || !gp_token_is(t, "static"))
            continue;
        g_autoptr(GString) probes = g_string_new(NULL);
        const gp_token *last = read_declaration(t, t + (tokens->len - i), names, probes);
        if (last && probes->len) {
            g_string_append_len(out, copied, last->start + 1 - copied);
            g_string_append(out, probes->str);
            copied = last->start + 1;
        }
    }
    return g_string_free(g_string_append(out, copied), FALSE);
}
