// The statements of a PTX function, and the scopes of the names in them.
#ifndef GP_TOOLCHAIN_PTX_BODY_H
#define GP_TOOLCHAIN_PTX_BODY_H

#include "toolchain/ptx/token.h"

typedef enum gp_ptx_statement_kind {
    GP_PTX_INSTRUCTION,
    GP_PTX_DIRECTIVE, // a declaration, for one
    GP_PTX_LABEL,
    GP_PTX_OPEN,
    GP_PTX_CLOSE,
    GP_PTX_LOCATION, // a .loc line
} gp_ptx_statement_kind;

typedef struct gp_ptx_statement {
    gp_ptx_statement_kind kind;
    gp_ptx_range tokens;
    gp_ptx_token *opcode; // the first token after any predicate
    guint block;          // the index of the innermost open brace, which for a brace is its own
} gp_ptx_statement;

// Splits a function's body, braces included, into an array of gp_ptx_statement.
GArray *gp_ptx_read_body(gp_ptx_range body);

// Sets the `symbol` of each name that stands for one of `symbols`, a table by name. A parameter in
// the function's `header`, or a register, variable or label in a block around the name, hides it.
void gp_ptx_resolve_body(gp_ptx_range header, const GArray *statements, GHashTable *symbols);

// An instruction's tokens after its opcode and modifiers, without the semicolon.
gp_ptx_range gp_ptx_operands(const gp_ptx_statement *instruction);

#endif
