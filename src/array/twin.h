// Runs a call on the host, an element at a time, through the functions of CPU twins.
#ifndef GP_ARRAY_TWIN_H
#define GP_ARRAY_TWIN_H

#include "array/call.h"

#include <gpuplug/detail/abi.h>

// With no `apply` it stands for a bad slot, whose result is zero as on a GPU.
typedef struct gp_twin_callee {
    gpuplug_twin_apply apply;
    void (*call)(void);
    const void *parameters;
} gp_twin_callee;

// `transform` is used only if the call has one.
void gp_array_run_on_twin(const gp_array_call *call, const gp_twin_callee *function,
                          const gp_twin_callee *transform);

#endif
