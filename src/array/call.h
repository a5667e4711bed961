// A map or a reduction whose arrays have been checked, in the one form that every device runs.
#ifndef GP_ARRAY_CALL_H
#define GP_ARRAY_CALL_H

#include "array/axes.h"
#include "array/operand.h"

typedef struct gp_array_function {
    plugin_slot slot;
    const char *name;
    const gp_array_signature *signature; // NULL for a transform that there is not
} gp_array_function;

// The operands of a map are its function's arguments and result. Those of a reduction are its
// transform's arguments, or else its one input, and then its output.
typedef struct gp_array_call {
    gp_array_function function, transform;
    plugin_array_device device;
    gboolean reduces, update;
    guint count;
    guint leader; // the operand whose place in memory orders the kept axes
    gp_operand operands[GP_MOST_OPERANDS];
    gp_operand initial; // its data is NULL if there is none
    gp_axes kept;       // those of the outputs, in the order that suits memory
    gp_axes reduced;    // in row-major order; none for a map
} gp_array_call;

// Each fills in the rest of a call that has its functions and its device. It refers to the arrays.
gboolean gp_array_call_map(gp_array_call *call, const plugin_array *inputs, size_t input_count,
                           const plugin_array *outputs, size_t output_count, gboolean update,
                           GError **error);
gboolean gp_array_call_reduce(gp_array_call *call, const plugin_array *inputs, size_t input_count,
                              const plugin_array *output,
                              const plugin_array_reduce_options *options, GError **error);

#endif
