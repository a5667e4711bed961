#include "toolchain/ptx/token.h"

#include <errno.h>
#include <string.h>

gboolean gp_ptx_is(const gp_ptx_token *t, const char *text) {
    return t->length && t->start[0] == text[0] && strncmp(t->start, text, t->length) == 0 &&
           !text[t->length];
}

gboolean gp_ptx_same_text(const gp_ptx_token *a, const gp_ptx_token *b) {
    return a->length == b->length && memcmp(a->start, b->start, a->length) == 0;
}

char *gp_ptx_text(const gp_ptx_token *t) {
    return g_strndup(t->start, t->length);
}

gboolean gp_ptx_is_identifier(const gp_ptx_token *t) {
    return t->kind == GP_PTX_NAME || t->start[0] == '%';
}

gboolean gp_ptx_skip(gp_ptx_range *rest, const char *text) {
    const gboolean found = rest->first < rest->end && gp_ptx_is(rest->first, text);
    rest->first += found;
    return found;
}

gboolean gp_ptx_take_integer(gp_ptx_range *rest, guint64 *value) {
    const gboolean negative = gp_ptx_skip(rest, "-");
    const gp_ptx_token *t = rest->first;
    if (t >= rest->end || !g_ascii_isdigit(t->start[0]))
        return FALSE;
    char *end = NULL;
    errno = 0;
    const guint64 magnitude = g_ascii_strtoull(t->start, &end, 0);
    if (errno || end + (*end == 'U') != t->start + t->length)
        return FALSE;
    *value = negative ? -magnitude : magnitude;
    rest->first++;
    return TRUE;
}

void gp_ptx_copy(GString *out, gp_ptx_range range) {
    if (range.first < range.end)
        g_string_append_len(out, range.first->start,
                            range.end[-1].start + range.end[-1].length - range.first->start);
}

static gboolean is_word(char c) {
    return g_ascii_isalnum(c) || c == '_' || c == '$';
}

static const char *skip_blank(const char *c) {
    for (;;) {
        if (g_ascii_isspace(*c)) {
            c++;
        } else if (c[0] == '/' && c[1] == '/') {
            c += strcspn(c, "\n");
        } else if (c[0] == '/' && c[1] == '*') {
            const char *end = strstr(c + 2, "*/");
            c = end ? end + 2 : c + strlen(c);
        } else {
            return c;
        }
    }
}

static gp_ptx_token read_token(const char *start) {
    const char *c = start + 1;
    gp_ptx_token_kind kind = GP_PTX_OTHER;
    if (*start == '"') {
        while (*c && *c != '"' && *c != '\n')
            c += c[0] == '\\' && c[1] ? 2 : 1;
        c += *c == '"';
    } else if (*start == '.' || *start == '%' || is_word(*start)) {
        while (is_word(*c) || (*start == '.' && c[0] == ':' && c[1] == ':'))
            c += *c == ':' ? 2 : 1;
        kind = is_word(*start) && !g_ascii_isdigit(*start) ? GP_PTX_NAME : GP_PTX_OTHER;
    }
    gp_ptx_token t = {start, (guint)(c - start), kind, NULL};
    if (gp_ptx_is(&t, ".loc") || gp_ptx_is(&t, ".file") || gp_ptx_is(&t, ".version") ||
        gp_ptx_is(&t, ".target") || gp_ptx_is(&t, ".address_size"))
        t = (gp_ptx_token){start, (guint)strcspn(start, "\n"), GP_PTX_LINE, NULL};
    return t;
}

GArray *gp_ptx_tokenize(const char *ptx) {
    GArray *tokens = g_array_new(FALSE, FALSE, sizeof(gp_ptx_token));
    const char *c = skip_blank(ptx);
    while (*c) {
        const gp_ptx_token t = read_token(c);
        g_array_append_val(tokens, t);
        c = skip_blank(c + t.length);
    }
    g_array_append_val(tokens, ((gp_ptx_token){.start = c}));
    return tokens;
}
