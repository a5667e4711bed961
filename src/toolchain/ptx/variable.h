// The declaration of a PTX variable, with its initialiser.
#ifndef GP_TOOLCHAIN_PTX_VARIABLE_H
#define GP_TOOLCHAIN_PTX_VARIABLE_H

#include "toolchain/ptx/module.h"

// Eight bytes of an initialiser that hold an address.
typedef struct gp_ptx_pointer {
    size_t offset;
    const gp_ptx_symbol *target;
    guint64 addend;
} gp_ptx_pointer;

typedef struct gp_ptx_variable {
    size_t size; // 0 for an external array of unknown size
    size_t alignment;
    gboolean managed;
    GByteArray *initial; // its first bytes, with zeros for the pointers; the rest are zeros too
    GArray *pointers;    // of gp_ptx_pointer, by offset
} gp_ptx_variable;

// Fails on any form that NVIDIA's compilers do not write. The caller clears `variable` either way.
gboolean gp_ptx_read_variable(const gp_ptx_item *item, gp_ptx_variable *variable, GError **error);
void gp_ptx_variable_clear(gp_ptx_variable *variable);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gp_ptx_variable, gp_ptx_variable_clear)

// The bytes that a type such as .f32 takes, or 0 if the token is no such type.
size_t gp_ptx_type_size(const gp_ptx_token *t);

// Fails with PLUGIN_ERROR_UNSUPPORTED, quoting the start of the PTX that is not understood.
gboolean gp_ptx_refuse(gp_ptx_range tokens, GError **error);

#endif
