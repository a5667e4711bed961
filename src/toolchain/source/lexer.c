#include "toolchain/source/lexer.h"

#include "base/words.h"

#include <string.h>

static size_t splice_length(const char *c) {
    return c[0] != '\\' ? 0 : c[1] == '\n' ? 2 : c[1] == '\r' && c[2] == '\n' ? 3 : 0;
}

static const char *past(const char *c, const char *end) {
    const char *found = strstr(c, end);
    return found ? found + strlen(end) : c + strlen(c);
}

static const char *skip_comment(const char *c) {
    if (c[0] == '/' && c[1] == '*')
        return past(c + 2, "*/");
    if (c[0] == '/' && c[1] == '/') {
        while (*c && *c != '\n')
            c += MAX(1, splice_length(c));
    }
    return c;
}

static const char *skip_quoted(const char *c) {
    const char quote = *c++;
    while (*c && *c != quote && *c != '\n')
        c += c[0] == '\\' && c[1] ? MAX(2, splice_length(c)) : 1;
    return c + (*c == quote);
}

static const char *skip_raw_string(const char *c) {
    enum { LONGEST_DELIMITER = 16 };
    const size_t length = strcspn(c + 1, "(");
    if (length > LONGEST_DELIMITER)
        return skip_quoted(c);
    g_autofree char *end = g_strdup_printf(")%.*s\"", (int)length, c + 1);
    return past(c + 1 + length, end);
}

static const char *skip_directive(const char *c) {
    while (*c && *c != '\n') {
        const char *after = *c == '"' ? skip_quoted(c) : skip_comment(c);
        c = after > c ? after : c + MAX(1, splice_length(c));
    }
    return c;
}

static const char *read_token(const char *c, gp_token_kind *kind) {
    *kind = GP_TOKEN_LITERAL;
    if (*c == '#') {
        *kind = GP_TOKEN_DIRECTIVE;
        return skip_directive(c);
    }
    if (*c == '"' || *c == '\'')
        return skip_quoted(c);
    if (!gp_is_identifier_char(*c)) {
        *kind = GP_TOKEN_MARK;
        return c + 1;
    }
    const gboolean number = g_ascii_isdigit(*c);
    while (gp_is_identifier_char(*c) || (number && (*c == '.' || *c == '\'')))
        c++;
    if (*c == '"' && c[-1] == 'R')
        return skip_raw_string(c);
    *kind = number ? GP_TOKEN_LITERAL : GP_TOKEN_IDENTIFIER;
    return c;
}

GArray *gp_lex(const char *text) {
    GArray *tokens = g_array_new(FALSE, FALSE, sizeof(gp_token));
    guint line = 1;
    for (const char *c = text; *c;) {
        const char *end = g_ascii_isspace(*c) ? c + 1 : skip_comment(c + splice_length(c));
        if (end == c) {
            gp_token token = {.start = c, .line = line};
            end = read_token(c, &token.kind);
            token.length = (guint)(end - c);
            g_array_append_val(tokens, token);
        }
        for (; c < end; c++)
            line += *c == '\n';
    }
    return tokens;
}

gboolean gp_token_is(const gp_token *token, const char *text) {
    return strncmp(token->start, text, token->length) == 0 && text[token->length] == '\0';
}

guint gp_line_of(const GArray *tokens, const char *identifier) {
    for (guint i = 0; i < tokens->len; i++) {
        if (gp_token_is(&g_array_index(tokens, gp_token, i), identifier))
            return g_array_index(tokens, gp_token, i).line;
    }
    return 0;
}

char *gp_included_by(const gp_token *token) {
    if (token->kind != GP_TOKEN_DIRECTIVE)
        return NULL;
    const char *c = token->start + 1 + strspn(token->start + 1, " \t");
    if (!g_str_has_prefix(c, "include"))
        return NULL;
    c += strlen("include");
    c += strspn(c, " \t");
    if (*c != '<' && *c != '"')
        return NULL;
    const size_t length = 1 + strcspn(c + 1, *c == '<' ? ">\n" : "\"\n");
    return c[length] && c[length] != '\n' ? g_strndup(c, length + 1) : NULL;
}

GArray *gp_lex_directive(const gp_token *directive, char **copy) {
    *copy = g_strndup(directive->start + 1, directive->length - 1);
    // The operators # and ## would be taken for the start of another directive.
    return gp_lex(g_strdelimit(*copy, "#", ' '));
}
