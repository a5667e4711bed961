// Running a float(float) or a double(double) over a list of numbers.
#ifndef GP_CONTROL_EVALUATE_H
#define GP_CONTROL_EVALUATE_H

#include "control/number_list.h"

// CU_STREAM_PER_THREAD. The legacy default stream would wait for the program's own streams, and
// break a capture on any of them.
#define GP_OWN_STREAM ((plugin_stream)0x2)

typedef struct gp_function {
    plugin_slot slot;
    gp_precision precision;
} gp_function;

// Whether functions of `interface` can be run, and if so their precision.
gboolean gp_interface_precision(const char *interface, gp_precision *precision);

// The interface that has `precision`. Static.
const char *gp_precision_interface(gp_precision precision);

// Finds `name` as plugin_lookup() does, and refuses it unless it can be run.
gboolean gp_function_find(plugin_runtime *runtime, const char *name, gp_function *function,
                          json_t **failure);

// The results, as an array of double that the caller owns. They come from one launch, and so from
// one version of the function.
GArray *gp_evaluate(plugin_runtime *runtime, gp_function function, const gp_number_list *inputs,
                    json_t **failure);

#endif
