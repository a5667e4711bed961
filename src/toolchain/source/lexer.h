// Just enough of C++ to look at users' source without compiling it. It does not run the
// preprocessor, so whatever it finds is a hint that the compiler then confirms.
#ifndef GP_TOOLCHAIN_SOURCE_LEXER_H
#define GP_TOOLCHAIN_SOURCE_LEXER_H

#include <glib.h>

typedef enum gp_token_kind {
    GP_TOKEN_IDENTIFIER,
    GP_TOKEN_LITERAL,
    GP_TOKEN_MARK,      // one character
    GP_TOKEN_DIRECTIVE, // a whole preprocessor line
} gp_token_kind;

typedef struct gp_token {
    const char *start; // in the text
    guint length;
    guint line;
    gp_token_kind kind;
} gp_token;

// An array of gp_token, without comments.
GArray *gp_lex(const char *text);

// The tokens of a directive, from its name on. They point into `copy`, which the caller frees.
GArray *gp_lex_directive(const gp_token *directive, char **copy);

gboolean gp_token_is(const gp_token *token, const char *text);

// The line on which the identifier first stands, or 0.
guint gp_line_of(const GArray *tokens, const char *identifier);

// For an #include line, what it names with its quotes or angle brackets; otherwise NULL.
char *gp_included_by(const gp_token *token);

#endif
