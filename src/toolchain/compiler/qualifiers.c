#include "toolchain/compiler/qualifiers.h"

#include "toolchain/source/includes.h"
#include "toolchain/source/lexer.h"

#include <string.h>

#define DEVICE "__attribute__((device)) "
#define HOST "__attribute__((host)) "

// The declaration that is being read, in a namespace or a class.
typedef struct declaration {
    gboolean opens_scope; // a brace would start a namespace or a class
    gboolean is_class;
    gboolean settled; // its name has been passed, or it has a qualifier
} declaration;

static gboolean is_mark(const gp_token *t, const char *marks) {
    return t->kind == GP_TOKEN_MARK && strchr(marks, *t->start);
}

// The bracket that closes the one at `t`, or the last token.
static const gp_token *closing(const gp_token *t, const gp_token *end, const char *open,
                               const char *close) {
    for (int depth = 0; t + 1 < end; t++) {
        depth += is_mark(t, open) - is_mark(t, close);
        if (depth <= 0)
            break;
    }
    return t;
}

static gboolean is_users_marker(const gp_token *directive, const char *const *toolkit,
                                gboolean before) {
    g_autofree char *line = g_strndup(directive->start, directive->length);
    char *open = strchr(line, '"');
    char *close = strrchr(line, '"');
    if (open == close || !g_ascii_isdigit(line[strspn(line, "# ")]))
        return before;
    *close = '\0';
    return !g_str_has_prefix(open + 1, "gpuplug-include/") &&
           !gp_is_system_header(open + 1, toolkit);
}

// What to put before the name that starts at `t`, or NULL.
static const char *qualifiers_for(const gp_token *t, const gp_token *end, gboolean in_class,
                                  const char *const *names) {
    g_autoptr(GString) name = g_string_new_len(t->start, t->length);
    const gp_token *next = t + 1;
    if (gp_token_is(t, "operator")) {
        for (; next < end && (next == t + 1 || !is_mark(next, "(")); next++)
            g_string_append_len(name, next->start, next->length);
    }
    if (next >= end || !g_strv_contains(names, name->str))
        return NULL;
    if (is_mark(next, "("))
        return HOST DEVICE;
    return !in_class && is_mark(next, "=[;{") ? DEVICE : NULL;
}

// Back over "A::B::" and "~".
static const gp_token *start_of_name(const gp_token *t, const gp_token *first) {
    t -= t > first && is_mark(t - 1, "~");
    while (t - first >= 3 && is_mark(t - 1, ":") && is_mark(t - 2, ":") &&
           t[-3].kind == GP_TOKEN_IDENTIFIER)
        t -= 3;
    return t;
}

// Steps over what cannot hold a declared name, and returns the last token of it.
static const gp_token *follow(const gp_token *t, const gp_token *end, declaration *d,
                              GByteArray *scopes) {
    if (t + 1 < end && gp_token_is(t, "template") && is_mark(t + 1, "<"))
        return closing(t + 1, end, "<", ">");
    if (t + 3 < end && (gp_token_is(t, "__attribute__") || gp_token_is(t, "alignas"))) {
        d->settled |= gp_token_is(t + 3, "device") || gp_token_is(t + 3, "global") ||
                      gp_token_is(t + 3, "constant") || gp_token_is(t + 3, "shared");
        return closing(t + 1, end, "(", ")");
    }
    if (gp_token_is(t, "struct") || gp_token_is(t, "class") || gp_token_is(t, "union")) {
        d->opens_scope = d->is_class = !d->settled;
    } else if (gp_token_is(t, "namespace") ||
               (*t->start == '"' && t + 1 < end && is_mark(t + 1, "{"))) {
        d->opens_scope = TRUE;
    } else if (gp_token_is(t, "typedef") || gp_token_is(t, "using") || is_mark(t, "=")) {
        d->settled = TRUE;
    } else if (is_mark(t, "(")) {
        *d = (declaration){.settled = TRUE};
        return closing(t, end, "(", ")");
    } else if (is_mark(t, "{};")) {
        if (is_mark(t, "{") && d->opens_scope)
            g_byte_array_append(scopes, &(guint8){(guint8)d->is_class}, 1);
        else if (is_mark(t, "{"))
            t = closing(t, end, "{", "}");
        else if (is_mark(t, "}") && scopes->len)
            g_byte_array_set_size(scopes, scopes->len - 1);
        *d = (declaration){0};
    }
    return t;
}

char *gp_add_qualifiers(const char *preprocessed, const char *const *names,
                        const char *const *toolkit) {
    g_autoptr(GArray) all = gp_lex(preprocessed);
    g_autoptr(GArray) tokens = g_array_new(FALSE, FALSE, sizeof(gp_token));
    gboolean users = FALSE;
    GP_EACH(const gp_token, t, all) {
        if (t->kind == GP_TOKEN_DIRECTIVE)
            users = is_users_marker(t, toolkit, users);
        else if (users)
            g_array_append_vals(tokens, t, 1);
    }
    GString *out = g_string_new(NULL);
    const char *copied = preprocessed;
    g_autoptr(GByteArray) scopes = g_byte_array_new(); // whether each is a class
    declaration d = {0};
    const gp_token *first = (const void *)tokens->data;
    for (guint i = 0; i < tokens->len; i++) {
        const gp_token *t = first + i;
        const gp_token *end = first + tokens->len;
        const char *added =
            t->kind == GP_TOKEN_IDENTIFIER && !d.settled && !d.opens_scope
                ? qualifiers_for(t, end, scopes->len && scopes->data[scopes->len - 1], names)
                : NULL;
        if (added) {
            const char *start = MAX(start_of_name(t, first)->start, copied);
            g_string_append_len(out, copied, start - copied);
            g_string_append(out, added);
            copied = start;
            d.settled = TRUE;
        }
        i = (guint)(follow(t, end, &d, scopes) - first);
    }
    return g_string_free(g_string_append(out, copied), FALSE);
}
