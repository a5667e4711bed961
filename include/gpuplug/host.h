// Calling a slot from host code, through its plugin's CPU twin. In C++, gpuplug::call() does all
// this in one step. The rules in plugin.h apply.
#ifndef GPUPLUG_HOST_H
#define GPUPLUG_HOST_H

#include <gpuplug/error.h>

// One version of a function, with the parameter values of the moment. Cast `call` to the
// interface's type with `const void *` added as the last argument, and pass `parameters` there:
//     float y = ((float (*)(float, const void *))f->call)(x, f->parameters);
typedef struct plugin_host_function {
    void (*call)(void);
    const void *parameters;
} plugin_host_function;

// Stores what `slot` holds now, unless its interface is not `signature`, a type spelt as
// plugin_list() shows it (spaces aside). On a GPU runtime the first call for each version of a
// plugin builds its twin. The caller releases the result.
PLUGIN_API plugin_status plugin_host_acquire(plugin_runtime *runtime, plugin_slot slot,
                                             const char *signature, plugin_host_function **function,
                                             plugin_error **error);

// Accepts NULL. No thread may still be inside the function.
PLUGIN_API void plugin_host_release(plugin_host_function *function);

#endif
