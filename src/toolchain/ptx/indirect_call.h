// Finds a function's calls through pointers, and takes each apart.
#ifndef GP_TOOLCHAIN_PTX_INDIRECT_CALL_H
#define GP_TOOLCHAIN_PTX_INDIRECT_CALL_H

#include "toolchain/ptx/module.h"

// PTX wants a call's parameters declared, stored and loaded in one stretch around it. These
// statements can therefore only be moved or repeated together.
typedef struct gp_indirect_call {
    const gp_ptx_statement *call;
    const gp_ptx_token *pointer;
    gp_ptx_range result, arguments;           // the call's lists, without their parentheses
    gp_ptx_range result_type, argument_types; // the same of its prototype
    GPtrArray *before;                        // of gp_ptx_statement: declarations and stores
    GPtrArray *after;                         // loads of the result
    const gp_ptx_statement *prototype;        // which its label precedes
} gp_indirect_call;

// An array of gp_indirect_call, in order. It leaves out the calls of slots, whose addresses come
// from the module's own table.
GArray *gp_find_indirect_calls(const GArray *statements, GError **error);

// The function or register that a call instruction calls; NULL for any other statement.
const gp_ptx_token *gp_ptx_callee(const gp_ptx_statement *statement);

#endif
