// What a compile with debug information says in reply to a probe. Each function returns NULL if
// the probe was refused or is newer than `info`, which may be NULL.
#ifndef GP_TOOLCHAIN_TYPES_ANSWERS_H
#define GP_TOOLCHAIN_TYPES_ANSWERS_H

#include "toolchain/types/debug_info.h"
#include "toolchain/types/probes.h"

// The variable gpuplug_`kind`_N.
const gp_symbol *gp_answer_symbol(const gp_debug_info *info, const gp_probe *probe,
                                  const char *kind);

// The text in a variable, which may be NULL.
const char *gp_answer_text(const gp_symbol *symbol);

// For TYPE; and for FUNCTION, OVERLOAD, MEMBER and the METHODs.
gp_layout *gp_answer_type(const gp_debug_info *info, const gp_probe *probe);
gp_layout *gp_answer_function(const gp_debug_info *info, const gp_probe *probe);

// An expression for the type that gp_answer_function() gives.
char *gp_answer_function_type(const gp_probe *probe);

// For VTABLE.
const gp_symbol *gp_answer_vtable(const gp_debug_info *info, const gp_probe *probe);

// The record that GPUPLUG_PROBE_LOCAL left for the static with this symbol.
const gp_symbol *gp_answer_local(const gp_debug_info *info, const char *symbol);

#endif
