// gpuplug._native.Device: one plugin_runtime.
#ifndef GP_PYTHON_DEVICE_H
#define GP_PYTHON_DEVICE_H

#include "python/bridge.h"

#include <gpuplug/array.h>

// In place of a GPU's ordinal.
enum { GP_PY_CPU = -1 };

typedef struct gp_py_device {
    PyObject base;
    plugin_runtime *runtime;
    int ordinal;
    // The library's threads never take the GIL, so their messages wait here for a caller.
    GAsyncQueue *warnings;
    _Atomic(bool) has_warnings;
} gp_py_device;

extern PyTypeObject gp_py_device_type;

// The ordinal of the GPU that works on such memory, or GP_PY_CPU.
int gp_py_ordinal_of(plugin_array_device device);

// Issues the messages that wait, as Python's warnings. Those may be set to raise an exception.
bool gp_py_device_warn(gp_py_device *device);

#endif
