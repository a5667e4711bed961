// The tokens of PTX text.
#ifndef GP_TOOLCHAIN_PTX_TOKEN_H
#define GP_TOOLCHAIN_PTX_TOKEN_H

#include <glib.h>

typedef enum gp_ptx_token_kind {
    GP_PTX_OTHER,
    GP_PTX_NAME, // an identifier where a symbol can stand, so not an opcode
    GP_PTX_LINE, // a directive that ends with its line
} gp_ptx_token_kind;

typedef struct gp_ptx_token {
    const char *start;
    guint length;
    gp_ptx_token_kind kind;
    struct gp_ptx_symbol *symbol; // the module's symbol that a name stands for, or NULL
} gp_ptx_token;

// The tokens from `first` up to, but not including, `end`.
typedef struct gp_ptx_range {
    gp_ptx_token *first, *end;
} gp_ptx_range;

// An array of gp_ptx_token that point into `ptx`, without comments. An empty token follows the
// last, so a reader may always look one token ahead.
GArray *gp_ptx_tokenize(const char *ptx);

gboolean gp_ptx_is(const gp_ptx_token *t, const char *text);
gboolean gp_ptx_same_text(const gp_ptx_token *a, const gp_ptx_token *b);
char *gp_ptx_text(const gp_ptx_token *t);

// Whether the token is a register or another identifier.
gboolean gp_ptx_is_identifier(const gp_ptx_token *t);

// Steps over the first token of `rest` if it is `text`.
gboolean gp_ptx_skip(gp_ptx_range *rest, const char *text);

// Steps over a whole number, which may be negative. FALSE if there is none.
gboolean gp_ptx_take_integer(gp_ptx_range *rest, guint64 *value);

// Appends the text from the first token to the last, as it is written.
void gp_ptx_copy(GString *out, gp_ptx_range range);

#endif
