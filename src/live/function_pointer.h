// A slot as a plain function pointer, which rewritten code looks up when it calls it.
#ifndef GP_LIVE_FUNCTION_POINTER_H
#define GP_LIVE_FUNCTION_POINTER_H

#include "transaction/runtime.h"

// As plugin_function_pointer().
void *gp_function_pointer(plugin_runtime *runtime, plugin_slot number, const char *signature,
                          GError **error);

#endif
